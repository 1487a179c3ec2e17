import { holdsBotToken } from "../base/text/mask_secrets.ts";
import { type Field, integer, listOf, nonBlankText, text, yesOrNo } from "./fields.ts";

/** Digits, which may be too many for a number, with or without quotes. */
function idField(pattern: RegExp, expected: string): Field<string> {
  return {
    expected,
    read: (value) => typeof value === "object" ? undefined : pattern.exec(String(value).trim())?.[0],
    fromText: integer.fromText,
  };
}

const userId = idField(/^[1-9]\d{0,19}$/, "a numeric user id, such as 123456789");
const chatId = idField(/^(?:-?[1-9]\d{0,15}|@\w{4,32})$/, "a chat's id, such as -1001234567890");
const discordId = idField(/^[1-9]\d{0,19}$/, 'a numeric id, such as "80351110224678912"');

/** A handle would not do: it can change owner. */
const userIds = listOf(userId, "a list of numeric user ids, such as [123456789]");

/** A setting is printed in errors and logs, so a token that was pasted into one is refused. */
function tokenlessText(value: unknown): string | undefined {
  return typeof value === "string" && holdsBotToken(value) ? undefined : text.read(value);
}

const webAddress: Field<string> = {
  expected:
    'an address that starts with http:// or https://, such as "https://example.com", with no token in it',
  read: (value) => /^https?:\/\/[^\s@?#]+?(?=\/*$)/.exec(tokenlessText(value)?.trim() ?? "")?.[0],
};

const TOKEN_FIELDS = {
  enabled: yesOrNo,
  token_env: { expected: "the name of a variable, in quotes, and not the token itself", read: tokenlessText },
  token_file: { expected: "the path of a file, in quotes, and not the token itself", read: tokenlessText },
};
const BOT_FIELDS = {
  ...TOKEN_FIELDS,
  api_base: webAddress,
  allowed_users: userIds,
  approvers: userIds,
  answerers: userIds,
};

export const TELEGRAM_FIELDS = {
  chat_id: chatId,
  question_chat_id: chatId,
  mirror: yesOrNo,
  topics: yesOrNo,
  ...BOT_FIELDS,
};

export const DISCORD_FIELDS = {
  channel_id: discordId,
  user_id: discordId,
  message_content_intent: yesOrNo,
  ...BOT_FIELDS,
};

export const NTFY_FIELDS = {
  url: webAddress,
  topic: {
    expected: "1 to 64 of A-Z, a-z, 0-9, _ and -",
    read: (value: unknown) => /^[\w-]{1,64}$/.exec(nonBlankText.read(value) ?? "")?.[0],
  },
  ...TOKEN_FIELDS,
};

export const MESSENGER_NAMES = ["telegram", "discord", "ntfy"] as const;
export type MessengerName = (typeof MESSENGER_NAMES)[number];

interface Bot {
  /** May answer questions. It holds all of `approvers`. */
  readonly answerers: readonly string[];
  /** May also give approvals. It holds all of `allowedUsers`. */
  readonly approvers: readonly string[];
  /** May also give commands. */
  readonly allowedUsers: readonly string[];
  readonly apiBase?: string;
}

export interface TelegramSettings extends Bot {
  /** Where the mirror and commands are. */
  readonly chat: string;
  readonly questionChat: string;
  readonly hasTopics: boolean;
}

export interface DiscordSettings extends Bot {
  /** Without it, questions go to `userId` by direct message. One of the two is always there. */
  readonly channelId?: string;
  readonly userId?: string;
  readonly hasContentIntent: boolean;
}

export interface NtfySettings {
  readonly url: string;
  readonly topic: string;
}
