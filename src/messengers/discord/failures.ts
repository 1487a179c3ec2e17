import { DiscordAPIError, HTTPError } from "@discordjs/rest";
import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { MASK } from "../../base/text/mask_secrets.ts";
import { MessengerError } from "../messenger.ts";

export const UNKNOWN_MEMBER = 10007;
export const UNKNOWN_MESSAGE = 10008;
export const THREAD_IS_ARCHIVED = 50083;
const OPENING_TOO_FAST = 40003;

export const BAD_TOKEN =
  "Discord refused the bot's token. Reset it on the Bot page of the Developer Portal, " +
  "store the new one, and run `hail daemon restart`.";
export const NO_SHARED_SERVER =
  "Discord lets a bot write only to people who share a server with it. Invite the bot to a server that you are in.";
export const NOT_FOR_TEXT =
  "That Discord channel takes no messages. Set channel_id to a text channel or a thread.";
export const LOCKED_THREAD = "The Discord thread is locked. Unlock it, or set another channel_id.";
export const NO_CONTENT_INTENT =
  "Discord has not granted the bot the Message Content intent. Turn it on at the " +
  "Bot page of the Developer Portal, or set message_content_intent = false. Then run `hail daemon restart`.";

const NO_SUCH_USER = "Discord knows no such person. Check user_id in [discord].";
const TOO_LARGE = "Discord refused a file as too large. Attach a smaller one.";

const EXPLANATIONS: Readonly<Record<number, string>> = {
  10003: "Discord knows no such channel. Check channel_id in [discord].",
  10013: NO_SUCH_USER,
  40005: TOO_LARGE,
  50001: "The Discord bot cannot see the channel. Invite it to the server, and give it View Channel there.",
  50007: "Discord refused the direct message. Unblock the bot, and allow direct messages in the privacy " +
    "settings of a server that you share with it.",
  50008: NOT_FOR_TEXT,
  50013: "The Discord bot lacks a permission in the channel. Give it Send Messages (or Send Messages in " +
    "Threads), Attach Files and Read Message History.",
  50033: NO_SUCH_USER,
  50278: NO_SHARED_SERVER,
  160005: LOCKED_THREAD,
};

/** A refusal, with Discord's number for it. */
class DiscordRefusal extends MessengerError {
  constructor(readonly code: number, message: string) {
    super("refused", message);
  }
}

export function isRefusal(error: unknown, code: number): boolean {
  return error instanceof DiscordRefusal && error.code === code;
}

export function slowDown(seconds: number): MessengerError {
  return new MessengerError("limited", `Discord asks the bot to wait ${Math.ceil(seconds)} s.`, seconds);
}

/** Nothing is `uncertain`: a message's nonce makes it safe to send again, and all other calls can be repeated. */
export function asMessengerError(error: unknown, token: string): MessengerError {
  if (error instanceof MessengerError) return error;
  const quoted = (text: string): string => excerpt(text.replaceAll(token, MASK), 200);
  if (error instanceof HTTPError) {
    return new MessengerError("unavailable", `Discord is failing (HTTP ${error.status}). Try again later.`);
  }
  if (!(error instanceof DiscordAPIError)) {
    // The start of a network error is the request's address, which may hold an interaction's token.
    const cause = messageOf(error instanceof Error && error.cause || error).replace(/^.*https?:\S+\s*/s, "");
    const message = `Discord cannot be reached (${quoted(cause)}). Check the network.`;
    return new MessengerError("unavailable", message);
  }
  const code = Number(error.code);
  if (code === OPENING_TOO_FAST) return slowDown(10);
  if (error.status === 401) return new DiscordRefusal(code, BAD_TOKEN);
  if (error.status === 413) return new DiscordRefusal(code, TOO_LARGE);
  const said = `HTTP ${error.status}: ${quoted(error.message)}`;
  const explanation = EXPLANATIONS[code] ??
    `Discord refused the request (${said}). Run \`hail human doctor\`.`;
  return new DiscordRefusal(code, code ? `${explanation} (Discord error ${code})` : explanation);
}
