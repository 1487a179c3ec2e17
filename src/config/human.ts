// The settings for reaching the person.

import { HailError } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/text/json.ts";
import { withoutBotTokens } from "../base/text/mask_secrets.ts";
import { loadSection } from "./agents_file.ts";
import type { Environment, Variables } from "./environment.ts";
import * as field from "./fields.ts";
import { type Field, type Fields, InvalidSetting, readClosedTable, type Values } from "./fields.ts";
import {
  DISCORD_FIELDS,
  type DiscordSettings,
  MESSENGER_NAMES,
  type MessengerName,
  NTFY_FIELDS,
  type NtfySettings,
  TELEGRAM_FIELDS,
  type TelegramSettings,
} from "./messengers.ts";
import { AGENT_FIELDS } from "./read_agent.ts";
import { type TokenSource, tokenSource } from "./tokens.ts";
import { interpret, type TomlFile } from "./toml_file.ts";

export const CHANNEL_POLICIES = ["messenger", "terminal", "auto"] as const;
export type ChannelPolicy = (typeof CHANNEL_POLICIES)[number];
export const TRANSPORTS = [...MESSENGER_NAMES, "page", "local"] as const;
export type Transport = (typeof TRANSPORTS)[number];
export const APPROVAL_WAYS = ["client", "phone", "terminal"] as const;
export type ApprovalWay = (typeof APPROVAL_WAYS)[number];
/** How long a question and an approval wait, unless the user has set that. */
export const QUESTION_SECONDS = 1800;
export const APPROVAL_SECONDS = 900;

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface HumanSettings {
  readonly path: string;
  readonly exists: boolean;
  readonly channel?: ChannelPolicy;
  /** Whether `channel` came from HITL_CHANNEL, which wins over a workspace's route. */
  readonly isChannelForced: boolean;
  /** By Herdr workspace label. */
  readonly routes: ReadonlyMap<string, ChannelPolicy>;
  /** For a call that names none. */
  readonly transports: readonly Transport[];
  /** Whether those stand for `all`, which has the page too while a device is paired. Only the journal knows that. */
  readonly takesAllTransports: boolean;
  /** 0 waits for ever. */
  readonly timeoutSeconds: number;
  /** Where the person may say yes to an approval. */
  readonly approveVia: readonly ApprovalWay[];
  readonly approvalSeconds: number;
  /** The machine whose hail takes this one's questions. */
  readonly host?: string;
  /** 0 stays for ever. */
  readonly idleSeconds?: number;
  readonly logLevel: LogLevel;
  /** Whether the person gets a notice when a task of theirs ends unseen. */
  readonly tellsOfTasks: boolean;
  readonly herdr: { readonly notifications: boolean; readonly paneTokens: boolean };
  readonly telegram?: TelegramSettings;
  readonly mirrors: boolean;
  readonly discord?: DiscordSettings;
  readonly ntfy?: NtfySettings;
  readonly tokens: Readonly<Record<MessengerName, TokenSource>>;
  /** Known before a bot has a chat, so that setup takes the token to the right server. */
  readonly apiBases: { readonly telegram?: string; readonly discord?: string };
}

const channel = field.oneOf(...CHANNEL_POLICIES);

const HUMAN_FIELDS = {
  channel,
  transports: field.listOf(
    field.oneOf(...TRANSPORTS, "all"),
    `a list of ${TRANSPORTS.map((name) => `"${name}"`).join(", ")}`,
  ),
  timeout: field.durationOrZero,
  approve_via: field.listOf(field.oneOf(...APPROVAL_WAYS), 'a list of "client", "phone", "terminal"'),
  approval_timeout: field.duration,
  host: AGENT_FIELDS.host,
  idle_shutdown: field.durationOrZero,
  log_level: field.oneOf(...LOG_LEVELS),
  task_notices: field.yesOrNo,
  herdr_notifications: field.yesOrNo,
  herdr_pane_tokens: field.yesOrNo,
  workspace: field.listOf(field.table, "tables written as [[human.workspace]]"),
};
const ROUTE_FIELDS = {
  labels: field.listOf(field.nonBlankText, 'a list of labels, such as ["project-a"]'),
  channel,
};

/** For each table, the variables that replace its keys. A messenger's may also go without `HITL_`. */
export const VARIABLES = {
  human: {
    CHANNEL: "channel",
    TRANSPORTS: "transports",
    TIMEOUT: "timeout",
    LOG_LEVEL: "log_level",
    IDLE_SHUTDOWN: "idle_shutdown",
    HERDR_NOTIFICATIONS: "herdr_notifications",
    HERDR_PANE_TOKENS: "herdr_pane_tokens",
  },
  telegram: {
    TELEGRAM_ENABLED: "enabled",
    TELEGRAM_CHAT_ID: "question_chat_id",
    TELEGRAM_ALLOWED_USER_IDS: "answerers",
    TELEGRAM_API_BASE: "api_base",
  },
  discord: {
    DISCORD_ENABLED: "enabled",
    DISCORD_CHANNEL_ID: "channel_id",
    DISCORD_USER_ID: "user_id",
    DISCORD_ALLOWED_USER_IDS: "answerers",
    DISCORD_MESSAGE_CONTENT_INTENT: "message_content_intent",
  },
  ntfy: {},
} as const;

type TableName = keyof typeof VARIABLES;
type Keys<N extends TableName> = Values<(typeof FIELDS)[N]>;
const FIELDS = { human: HUMAN_FIELDS, telegram: TELEGRAM_FIELDS, discord: DISCORD_FIELDS, ntfy: NTFY_FIELDS };

function tomlValue(key: string, kind: Field<unknown>, text: string): unknown {
  if (key === "transports" || key === "answerers") return text.split(/[,; ]+/).filter(Boolean);
  if (kind !== field.yesOrNo) return text;
  return /^(?:1|t|true|yes|on)$/i.test(text) || (/^(?:0|f|false|no|off)$/i.test(text) ? false : text);
}

/**
 * The keys of a table that variables set, as TOML values. Those without `HITL_` may be another program's, so they
 * count only if `takesBare`.
 */
export function keysFromVariables(name: TableName, variables: Variables, takesBare: boolean): JsonObject {
  const keys: Record<string, unknown> = {};
  for (const [bare, key] of Object.entries<string>(VARIABLES[name])) {
    const spellings = takesBare && name !== "human" ? [`HITL_${bare}`, bare] : [`HITL_${bare}`];
    const variable = spellings.find((at) => variables[at]?.trim());
    if (!variable) continue;
    const given = variables[variable]!;
    const kind = (FIELDS[name] as Fields)[key]!;
    keys[key] = tomlValue(key, kind, given.trim());
    if (kind.read(keys[key]) !== undefined) continue;
    const expected = kind.expected.replace(/, (?:in|without) quotes/, "");
    throw new HailError("config", `${variable} is "${withoutBotTokens(given)}". It must be ${expected}.`);
  }
  return keys;
}

function readWithVariables<N extends TableName>(name: N, root: JsonObject, variables: Variables): Keys<N> {
  const own = root[name] ?? {};
  const hasDestination = isObject(own) &&
    ["chat_id", "question_chat_id", "channel_id", "user_id"].some((key) => key in own);
  const all = isObject(own) ? { ...own, ...keysFromVariables(name, variables, !hasDestination) } : own;
  return readClosedTable(all, FIELDS[name], [name]);
}

function readRoutes(tables: readonly JsonObject[]): Map<string, ChannelPolicy> {
  const at = ["human", "workspace"];
  const routes = new Map<string, ChannelPolicy>();
  for (const each of tables) {
    const { labels = [], channel } = readClosedTable(each, ROUTE_FIELDS, at);
    if (!channel || labels.length === 0) throw new InvalidSetting(at, "needs both labels and channel.");
    for (const label of labels) {
      if (routes.has(label)) throw new InvalidSetting(at, `has the label "${label}" twice. Keep one.`);
      routes.set(label, channel);
    }
  }
  return routes;
}

/** `privateUser` is the one person in a private chat. */
function people(
  values: Pick<Keys<"telegram">, "answerers" | "approvers" | "allowed_users" | "api_base">,
  privateUser: string | undefined,
): Pick<TelegramSettings, "answerers" | "approvers" | "allowedUsers" | "apiBase"> {
  const { approvers: named, allowed_users: allowedUsers = [], api_base: apiBase } = values;
  const listed = [...new Set([...values.answerers ?? [], ...named ?? [], ...allowedUsers])];
  const answerers = listed.length === 0 && privateUser ? [privateUser] : listed;
  // Among several people in a group, nothing shows whose hail this is.
  const approvers = named ?? answerers.filter((id) => id === privateUser || answerers.length === 1);
  return { answerers, approvers: [...new Set([...approvers, ...allowedUsers])], allowedUsers, apiBase };
}

function readTelegram(values: Keys<"telegram">): TelegramSettings | undefined {
  const questionChat = values.question_chat_id ?? values.chat_id;
  if (questionChat === undefined || values.enabled === false) return undefined;
  const privateUser = /^\d/.test(questionChat) ? questionChat : undefined;
  const { chat_id: chat = questionChat, topics: hasTopics = true } = values;
  return { chat, questionChat, hasTopics, ...people(values, privateUser) };
}

function readDiscord(values: Keys<"discord">): DiscordSettings | undefined {
  const { channel_id: channelId, user_id: userId, message_content_intent: hasContentIntent = false } = values;
  if ((channelId ?? userId) === undefined || values.enabled === false) return undefined;
  return { channelId, userId, hasContentIntent, ...people(values, userId) };
}

function readSettings(path: string, root: JsonObject, variables: Variables): HumanSettings {
  const human = readWithVariables("human", root, variables);
  const telegram = readWithVariables("telegram", root, variables);
  const discord = readWithVariables("discord", root, variables);
  const { url = "https://ntfy.sh", topic, enabled } = readWithVariables("ntfy", root, variables);
  const messengers = {
    telegram: readTelegram(telegram),
    discord: readDiscord(discord),
    ntfy: topic !== undefined && enabled !== false ? { url, topic } : undefined,
  };
  const source = (name: MessengerName): TokenSource => tokenSource(name, root[name], variables);
  const transports = human.transports?.length ? human.transports : ["all" as const];
  return {
    path,
    exists: true,
    channel: human.channel,
    isChannelForced: Boolean(variables.HITL_CHANNEL?.trim()),
    routes: readRoutes(human.workspace ?? []),
    transports: expandTransports(transports, messengers),
    takesAllTransports: transports.includes("all"),
    timeoutSeconds: human.timeout ?? QUESTION_SECONDS,
    approveVia: human.approve_via ?? APPROVAL_WAYS,
    approvalSeconds: human.approval_timeout ?? APPROVAL_SECONDS,
    host: human.host || undefined,
    idleSeconds: human.idle_shutdown,
    logLevel: human.log_level ?? "info",
    tellsOfTasks: human.task_notices ?? true,
    herdr: { notifications: human.herdr_notifications ?? true, paneTokens: human.herdr_pane_tokens ?? true },
    ...messengers,
    mirrors: messengers.telegram !== undefined && telegram.chat_id !== undefined && telegram.mirror !== false,
    tokens: { telegram: source("telegram"), discord: source("discord"), ntfy: source("ntfy") },
    apiBases: { telegram: telegram.api_base, discord: discord.api_base },
  };
}

/** Each name once, with `all` standing for the messengers that are set up. */
export function expandTransports(
  names: readonly (Transport | "all")[],
  settings: Pick<HumanSettings, MessengerName>,
): Transport[] {
  const all = MESSENGER_NAMES.filter((name) => settings[name]);
  return [...new Set(names.flatMap((name) => name === "all" ? all : name))];
}

/** Throws a `config` error that gives the file, line, key and fix. */
export function parseHumanSettings(file: TomlFile, variables: Variables): Promise<HumanSettings> {
  return interpret(file, (root) => readSettings(file.path, root, variables));
}

export function loadHumanSettings(environment: Environment): Promise<HumanSettings> {
  return loadSection(environment, parseHumanSettings);
}
