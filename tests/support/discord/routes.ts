import { ApiError, checkMessage, checkModal, checkNewMessage, demand, type Json } from "./rules.ts";
import { BOT, DIRECT, OWNER, SERVER, type World } from "./world.ts";

const NONCE_LASTS_MS = 120_000;

export interface ApiRequest {
  readonly url: URL;
  readonly body: Json;
  readonly files: File[];
}

type Handler = (world: World, request: ApiRequest, ...ids: string[]) => Json;

function channelOf(world: World, id: string) {
  if (!world.channels[id]) throw new ApiError(404, 10003, "Unknown Channel");
  return world.channels[id];
}

function unarchive({ thread_metadata: thread }: Json) {
  if (thread?.locked) throw new ApiError(403, 160005, "Thread is locked");
  if (thread) thread.archived = false;
}

const createMessage: Handler = (world, { body, files }, id) => {
  const channel = channelOf(world, id);
  checkNewMessage(body, files);
  if (channel.type === 15) throw new ApiError(400, 50008, "Cannot send messages in a non-text channel");
  if (id === DIRECT && !world.sharesServer) throw new ApiError(403, 50278, "No mutual guilds");
  if (id === DIRECT && !world.acceptsDirectMessages) {
    throw new ApiError(403, 50007, "Cannot send messages to this user");
  }
  unarchive(channel);
  const { content, components, nonce, flags, message_reference } = body;
  const earlier = world.messages.find((message) =>
    message.nonce === nonce && Date.now() - Date.parse(message.timestamp) < NONCE_LASTS_MS
  );
  const fields = { author: BOT, content, components, nonce, flags, message_reference, files };
  return world.asSeen(earlier ?? world.addMessage(id, fields), true);
};

const editMessage: Handler = (world, { body }, channel, id) => {
  const message = world.messages.find((message) => message.id === id && message.channel_id === channel);
  if (!message) throw new ApiError(404, 10008, "Unknown Message");
  if (message.author !== BOT) throw new ApiError(403, 50005, "Cannot edit a message by another user", true);
  if (channelOf(world, channel).thread_metadata?.archived) {
    throw new ApiError(400, 50083, "Thread is archived");
  }
  checkMessage(body);
  message.content = body.content;
  message.components = body.components ?? message.components;
  if (body.attachments) message.files = [];
  return world.asSeen(message, true);
};

const listMessages: Handler = (world, { url }, id) => {
  channelOf(world, id);
  const limit = Number(url.searchParams.get("limit") ?? 50);
  demand(limit >= 1 && limit <= 100, "limit is 1 to 100");
  const newestFirst = world.messages.filter(({ channel_id }) => channel_id === id).slice(-limit).reverse();
  return newestFirst.map((message) => world.asSeen(message, world.gateway.grantsContentIntent));
};

const respond: Handler = (world, { body }, id, token) => {
  const interaction = world.interactions.get(id);
  if (interaction?.event.token !== token) throw new ApiError(404, 10062, "Unknown interaction", true);
  if (interaction.response) throw new ApiError(400, 40060, "Interaction has already been acknowledged");
  if (Date.now() - interaction.madeAt > 3000) throw new ApiError(404, 10062, "Unknown interaction");
  demand([4, 6, 7, 9].includes(body.type), "an unknown type of response");
  if (body.type === 4 || body.type === 7) checkMessage(body.data);
  if (body.type === 9) {
    demand(interaction.event.type !== 5, "a modal cannot answer a modal");
    checkModal(body.data);
  }
  interaction.response = body;
};

/** In a path, `*` stands for an id or a token. A handler that returns nothing gives 204. */
export const ROUTES: Record<string, Handler> = {
  "GET /applications/@me": ({ application, gateway }) => (
    { ...application, flags: gateway.grantsContentIntent ? 1 << 19 : 0 }
  ),
  "GET /gateway/bot": ({ gateway }, { url }) => ({
    url: `ws://${url.host}/gateway`,
    shards: 1,
    session_start_limit: {
      total: 1000,
      remaining: gateway.identifiesLeft,
      reset_after: 14_400_000,
      max_concurrency: 1,
    },
  }),
  "GET /users/@me/guilds": () => [{ id: SERVER, name: "server" }],
  "GET /guilds/*/members/*": (world, _, _server, user) => {
    if (user !== OWNER.id || !world.sharesServer) throw new ApiError(404, 10007, "Unknown Member");
    return { user: OWNER };
  },
  "POST /users/@me/channels": (_, { body }) => {
    if (body.recipient_id !== OWNER.id) throw new ApiError(400, 50033, "Invalid Recipient(s)");
    return { id: DIRECT, type: 1, recipients: [OWNER] };
  },
  "GET /channels/*": (world, _, id) => ({ id, ...channelOf(world, id) }),
  "PATCH /channels/*": (world, { body }, id) => {
    demand(JSON.stringify(body) === '{"archived":false}', "a channel may only be unarchived");
    unarchive(channelOf(world, id));
    return { id, ...channelOf(world, id) };
  },
  "GET /channels/*/messages": listMessages,
  "POST /channels/*/messages": createMessage,
  "PATCH /channels/*/messages/*": editMessage,
  "POST /interactions/*/*/callback": respond,
};
