import { FakeGateway, INTENTS } from "./gateway.ts";
import type { Json } from "./rules.ts";

export const TOKEN = "MTIwMDAwMDAwMDAwMDAwMDAwMQ.Gmade0.up-for-the-tests_0123456789abcdefghijk";
export const BOT = { id: "1200000000000000001", username: "hailbot", bot: true };
export const OWNER = { id: "1200000000000000002", username: "owner", global_name: "The Owner" };
export const STRANGER = { id: "1200000000000000003", username: "stranger", global_name: null };
export const SERVER = "1200000000000000010";
export const CHANNEL = "1200000000000000011";
export const THREAD = "1200000000000000012";
export const FORUM = "1200000000000000013";
/** The owner's direct conversation with the bot. */
export const DIRECT = "1200000000000000014";

export interface Interaction {
  readonly event: Json;
  readonly madeAt: number;
  response?: Json;
}

/** What the fake's REST API and gateway both know. */
export class World {
  readonly misuses: string[] = [];
  readonly gateway = new FakeGateway(TOKEN, BOT, (misuse) => this.misuses.push(`gateway: ${misuse}`));
  readonly messages: Json[] = [];
  readonly interactions = new Map<string, Interaction>();
  readonly application: Json = { id: BOT.id, name: "hail app", bot: BOT, owner: OWNER, team: null };
  readonly channels: Record<string, Json> = {
    [CHANNEL]: { type: 0, guild_id: SERVER, name: "agents" },
    [THREAD]: {
      type: 11,
      guild_id: SERVER,
      name: "deploys",
      thread_metadata: { archived: false, locked: false },
    },
    [FORUM]: { type: 15, guild_id: SERVER, name: "forum" },
    [DIRECT]: { type: 1 },
  };
  sharesServer = true;
  acceptsDirectMessages = true;
  #lastId = 0n;

  newId() {
    const now = BigInt(Date.now() - Date.UTC(2015, 0)) << 22n;
    return String(this.#lastId = now > this.#lastId ? now : this.#lastId + 1n);
  }

  addMessage(channel: string, fields: Json) {
    const repliedTo = this.messages.find(({ id }) => id === fields.message_reference?.message_id);
    const message = {
      id: this.newId(),
      channel_id: channel,
      timestamp: new Date().toISOString().replace("Z", "000+00:00"),
      ...repliedTo ? { type: 19, referenced_message: structuredClone(repliedTo) } : { type: 0 },
      ...fields,
    };
    this.messages.push(message);
    return this.#announce("MESSAGE_CREATE", message);
  }

  /** Without `content`, it is the update that adds a link's preview. */
  edit(message: Json, content?: string) {
    if (content) Object.assign(message, { content, edited_timestamp: new Date().toISOString() });
    this.#announce("MESSAGE_UPDATE", message);
  }

  react({ id: message_id, channel_id }: Json, name: string, user: Json = OWNER) {
    const needed = channel_id === DIRECT ? INTENTS.directReactions : INTENTS.serverReactions;
    const event = { user_id: user.id, channel_id, message_id, emoji: { id: null, name } };
    this.gateway.dispatch("MESSAGE_REACTION_ADD", (intents) => intents & needed && event);
  }

  #announce(event: string, message: Json) {
    const needed = message.channel_id === DIRECT ? INTENTS.directMessages : INTENTS.serverMessages;
    this.gateway.dispatch(
      event,
      (intents) => intents & needed && this.asSeen(message, Boolean(intents & INTENTS.messageContent)),
    );
    return message;
  }

  /** Without the content intent, a bot reads only direct messages, its own, and those that ping it. */
  asSeen({ files: _, ...message }: Json, hasContentIntent: boolean) {
    const isPinged = message.mentions?.some(({ id }: Json) => id === BOT.id);
    const isReadable = hasContentIntent || message.channel_id === DIRECT || message.author.id === BOT.id ||
      isPinged;
    return isReadable ? message : { ...message, content: "", attachments: [], poll: undefined };
  }
}
