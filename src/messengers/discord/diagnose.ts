import * as z from "zod/mini";
import { type Diagnosis, MessengerError } from "../messenger.ts";
import type { Api } from "./api.ts";
import { openDirectChannel } from "./chat.ts";
import {
  isRefusal,
  LOCKED_THREAD,
  NO_CONTENT_INTENT,
  NO_SHARED_SERVER,
  NOT_FOR_TEXT,
  UNKNOWN_MEMBER,
} from "./failures.ts";
import { IDENTIFIES_KEPT, noIdentifiesLeft } from "./identify_budget.ts";
import { oneLine } from "./markup.ts";
import type { DiscordContext } from "./memory.ts";
import { APPLICATION, GATEWAY, HAS_ID } from "./shapes.ts";

/** View Channel, Send Messages, Attach Files, Read Message History and Send Messages in Threads. */
const PERMISSIONS = [10n, 11n, 15n, 16n, 38n].reduce((all, bit) => all | 1n << bit, 0n);
/** One flag is for verified bots, and one for all others. */
const MAY_READ_CONTENT = 1 << 18 | 1 << 19;
/** Categories, directories, forums and media channels. */
const CHANNELS_WITHOUT_TEXT = [4, 14, 15, 16];
const MOST_SERVERS_SEARCHED = 10;
const FEW_IDENTIFIES = 100;
const TAPS_GO_ELSEWHERE =
  "Discord sends the bot's taps to a web address. Clear Interactions Endpoint URL in the Developer Portal.";

const CHANNEL = z.object({
  type: z.number(),
  name: z.nullish(z.string()),
  thread_metadata: z.optional(z.object({ locked: z.boolean() })),
});

export interface BotDescription {
  readonly name: string;
  readonly ownerId?: string;
  readonly inviteUrl: string;
}

export function describe({ id, name, bot, owner, team }: z.infer<typeof APPLICATION>): BotDescription {
  return {
    name: oneLine(bot?.username ?? name),
    // The `owner` of a team's application is a stand-in, not a person.
    ownerId: team?.owner_user_id ?? owner?.id,
    inviteUrl: `https://discord.com/oauth2/authorize?client_id=${id}&scope=bot&permissions=${PERMISSIONS}`,
  };
}

function refuse(message: string): never {
  throw new MessengerError("refused", message);
}

/** True also if the bot is in too many servers to tell. */
async function mayShareServer(api: Api, user: string | undefined, signal: AbortSignal): Promise<boolean> {
  const servers = await api.call("GET", "/users/@me/guilds", { expects: z.array(HAS_ID), signal });
  if (servers.length > MOST_SERVERS_SEARCHED) return true;
  for (const { id } of servers) {
    try {
      await api.call("GET", `/guilds/${id}/members/${user}`, { signal });
      return true;
    } catch (error) {
      if (!isRefusal(error, UNKNOWN_MEMBER)) throw error;
    }
  }
  return false;
}

async function check(context: DiscordContext, signal: AbortSignal): Promise<Diagnosis> {
  const { settings, api, clock } = context;
  const application = await api.call("GET", "/applications/@me", { expects: APPLICATION, signal });
  const { name, inviteUrl } = describe(application);
  if (application.interactions_endpoint_url) refuse(TAPS_GO_ELSEWHERE);

  let destination = `user ${settings.userId} by direct message`;
  if (settings.channelId) {
    const channel = await api.call("GET", `/channels/${settings.channelId}`, { expects: CHANNEL, signal });
    if (CHANNELS_WITHOUT_TEXT.includes(channel.type)) refuse(NOT_FOR_TEXT);
    if (channel.thread_metadata?.locked) refuse(LOCKED_THREAD);
    const mayReadContent = (application.flags ?? 0) & MAY_READ_CONTENT;
    if (settings.hasContentIntent && !mayReadContent) refuse(NO_CONTENT_INTENT);
    destination = `#${oneLine(channel.name ?? settings.channelId)}`;
  } else {
    await openDirectChannel(context, signal);
    if (!await mayShareServer(api, settings.userId, signal)) refuse(`${NO_SHARED_SERVER} Use ${inviteUrl}`);
  }

  const { session_start_limit: logins } = await api.call("GET", "/gateway/bot", { expects: GATEWAY, signal });
  if (logins.remaining <= IDENTIFIES_KEPT) refuse(noIdentifiesLeft(clock.now() * 1000 + logins.reset_after));
  const detail = `${name} writes to ${destination}`;
  if (logins.remaining >= FEW_IDENTIFIES) return { state: "ok", detail };
  const warning = `only ${logins.remaining} logins left today. Stop any other program that uses its token.`;
  return { state: "warn", detail: `${detail}, but has ${warning}` };
}

export function diagnose(context: DiscordContext, signal: AbortSignal): Promise<Diagnosis> {
  return check(context, signal).catch((error) => {
    if (!(error instanceof MessengerError)) throw error;
    return { state: error.kind === "limited" ? "warn" : "fail", detail: error.message };
  });
}
