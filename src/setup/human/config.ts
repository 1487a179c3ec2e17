import { HailError, messageOf } from "../../base/errors.ts";
import { parentFolder, replaceFile, statOrNothing } from "../../base/files.ts";
import { decode } from "../../base/text/encoding.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { MASK } from "../../base/text/mask_secrets.ts";
import { formatDuration } from "../../base/text/times.ts";
import type { Environment } from "../../config/environment.ts";
import { type HumanSettings, parseHumanSettings } from "../../config/human.ts";
import type { MessengerName } from "../../config/messengers.ts";
import { readToken } from "../../config/tokens.ts";
import { parseToml, type TomlFile } from "../../config/toml_file.ts";
import { withTable } from "../edit_config.ts";
import { editFile } from "../edit_file.ts";

const STARTER = { channel: "messenger", timeout: "30m" };

export type Tables = Record<string, JsonObject>;

/** Changes tables of the agents file in one edit. Nothing is written unless the result is valid. */
export function editTables(path: string, change: (file: TomlFile) => Tables): Promise<void> {
  return editFile(path, async (old = "") => {
    const tables = Object.entries(change({ path, text: old }));
    const text = tables.reduce((text, [name, table]) => withTable({ path, text }, name, table), old);
    await parseHumanSettings({ path, text }, {});
    return text;
  });
}

export function writeStarterSettings(path: string, replaces: boolean): Promise<void> {
  return editTables(path, (file) => {
    if (replaces || !Object.hasOwn(parseToml(file), "human")) return { human: STARTER };
    const message = `${path} has a [human] table already. --force replaces that table, and nothing else.`;
    throw new HailError("other", message);
  });
}

/** A file beside the config for this token: one that holds it already, or a name that is free. */
export function tokenFileFor(configPath: string, name: MessengerName, token: string): string {
  for (let number = 1;; number++) {
    const path = `${parentFolder(configPath)}/${name}${number > 1 ? `-${number}` : ""}.token`;
    if (!statOrNothing(path) || decode(Deno.readFileSync(path))?.trim() === token) return path;
  }
}

export function writeTokenFile(path: string, token: string): void {
  Deno.mkdirSync(parentFolder(path), { recursive: true, mode: 0o700 });
  replaceFile(path, new TextEncoder().encode(`${token}\n`));
}

function describeToken(name: MessengerName, { tokens }: HumanSettings, environment: Environment): string {
  try {
    const token = readToken(tokens[name], environment);
    return token ? `${MASK}, from ${token.variable ?? tokens[name].file}` : "none";
  } catch (error) {
    return messageOf(error);
  }
}

/** What holds after variables and defaults, with no token in it. */
export function effectiveSettings(settings: HumanSettings, environment: Environment): JsonObject {
  const { telegram, discord, ntfy, idleSeconds } = settings;
  const token = (name: MessengerName): string => describeToken(name, settings, environment);
  return {
    human: {
      channel: settings.channel ?? "messenger",
      transports: settings.transports,
      timeout: formatDuration(settings.timeoutSeconds),
      host: settings.host,
      idle_shutdown: idleSeconds === undefined ? undefined : formatDuration(idleSeconds),
      log_level: settings.logLevel,
      task_notices: settings.tellsOfTasks,
      herdr_notifications: settings.herdr.notifications,
      herdr_pane_tokens: settings.herdr.paneTokens,
      workspace: [...settings.routes].map(([label, channel]) => ({ labels: [label], channel })),
    },
    telegram: telegram && {
      chat_id: telegram.chat,
      question_chat_id: telegram.questionChat,
      mirror: settings.mirrors,
      topics: telegram.hasTopics,
      answerers: telegram.answerers,
      approvers: telegram.approvers,
      allowed_users: telegram.allowedUsers,
      api_base: telegram.apiBase,
      token: token("telegram"),
    },
    discord: discord && {
      channel_id: discord.channelId,
      user_id: discord.userId,
      message_content_intent: discord.hasContentIntent,
      answerers: discord.answerers,
      approvers: discord.approvers,
      allowed_users: discord.allowedUsers,
      api_base: discord.apiBase,
      token: token("discord"),
    },
    // On a public server, the topic's name is all that guards it.
    ntfy: ntfy && { url: ntfy.url, topic: MASK, token: token("ntfy") },
  };
}
