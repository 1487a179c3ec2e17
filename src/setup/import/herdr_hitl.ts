import { parseEnv } from "node:util";
import { configError, HailError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { withUnixLineEnds } from "../../base/text/plain_text.ts";
import { absolutePath, configPath, type Environment } from "../../config/environment.ts";
import { HERDR_HITL_FILES, herdrHitlFolder, herdrHitlStateFolder } from "../../config/herdr_hitl.ts";
import { keysFromVariables } from "../../config/human.ts";
import { readSettingsFile, type SettingsFile } from "../../config/settings_file.ts";
import { parseToml, type TomlFile } from "../../config/toml_file.ts";
import { readMarker, writeMarker } from "../../decisions/away_status.ts";
import { tableIn } from "../edit_config.ts";
import { editTables, type Tables, tokenFileFor, writeTokenFile } from "../human/config.ts";
import { Additions, notImported, spelling, type Warn } from "./additions.ts";

type Table = Record<string, unknown>;
type DotEnv = Record<string, string | undefined>;
type Bot = "telegram" | "discord";

/** herdr-hitl writes an unset key as "" or []. */
function withoutBlanks(table: Table): Table {
  const set = Object.entries(table).filter(([, value]) => !['""', "[]"].includes(spelling(value)));
  return Object.fromEntries(set);
}

/** Leaves out handles, which can change owner. */
function numericIds(ids: readonly unknown[], bot: Bot, warn: Warn): string[] {
  const numeric = ids.map(String).filter((id) => /^\d+$/.test(id));
  const handles = ids.map(String).filter((id) => !numeric.includes(id));
  if (handles.length > 0) {
    const advice = "Add the numeric id to answerers.";
    warn(`${handles.join(", ")} may not answer on ${bot}, because a handle can change owner. ${advice}`);
  }
  return numeric;
}

type OldBot = { bot: Bot; table: Table; token?: string };

function readBot(bot: Bot, root: JsonObject, dotEnv: DotEnv, warn: Warn): OldBot[] {
  const prefix = bot.toUpperCase();
  const variable = (name: string): string | undefined =>
    dotEnv[`HITL_${prefix}_${name}`]?.trim() || dotEnv[`${prefix}_${name}`]?.trim();
  const own = (key: string): unknown => valueAt(root, bot, key);
  const others = Object.entries(dotEnv).filter(([name]) => !name.endsWith("ALLOWED_USER_IDS"));
  const { question_chat_id: envChat, ...fromEnv } = keysFromVariables(bot, Object.fromEntries(others), true);
  const token = variable("BOT_TOKEN") || stringAt(root, bot, "bot_token")?.trim() || undefined;
  const place = bot === "telegram" ? { chat_id: envChat ?? own("chat_id"), api_base: own("api_base") } : {
    channel_id: own("channel_id"),
    user_id: own("user_id"),
    message_content_intent: own("message_content_intent"),
  };
  const ids = variable("ALLOWED_USER_IDS")?.split(/[,;\s]+/).filter(Boolean) ??
    listAt(root, bot, "allowed_user_ids");
  // In herdr-hitl, a token alone enables a transport.
  const enabled = own("enabled") === false && !token ? false : undefined;
  const table = withoutBlanks({ ...place, enabled, ...fromEnv });
  if (!["chat_id", "channel_id", "user_id"].some((key) => key in table)) {
    if (token) warn(`${bot} has a token but no chat, so it is left out. To add it, run: hail human setup`);
    return [];
  }
  // With no list, the one person in a private chat may answer. Beside allowed_users, that has to be said.
  const privateChat = /^\d/.test(String(table.chat_id)) ? [table.chat_id] : [];
  const answerers = numericIds(ids.length > 0 ? ids : privateChat, bot, warn);
  return [{ bot, table: withoutBlanks({ ...table, answerers }), token }];
}

function readHuman(root: JsonObject, dotEnv: DotEnv): Table {
  return withoutBlanks({
    channel: root.channel,
    transports: root.transports,
    timeout: root.timeout,
    idle_shutdown: valueAt(root, "daemon", "idle_shutdown"),
    log_level: valueAt(root, "daemon", "log_level"),
    herdr_notifications: valueAt(root, "herdr", "notifications"),
    herdr_pane_tokens: valueAt(root, "herdr", "pane_tokens"),
    ...keysFromVariables("human", dotEnv, false),
    workspace: root.workspace,
  });
}

/** An existing table keeps its chat, and goes on mirroring or not. A new one mirrors only if asked to. */
function placeChat({ chat_id, ...rest }: Table, existing: JsonObject, wantsMirror: boolean): Table {
  if (existing.chat_id === undefined) return { chat_id, mirror: wantsMirror, ...rest };
  return {
    ...(String(existing.chat_id) !== String(chat_id) && { question_chat_id: chat_id }),
    ...(wantsMirror && { mirror: true }),
    ...rest,
  };
}

/** Without it, someone who is afk would be paged, and with `auto` someone who is away would not be. */
function importMarker(environment: Environment, dryRun: boolean | undefined, warn: Warn): string[] {
  const HITL_STATE_DIR = environment.variables.HITL_STATE_DIR || herdrHitlStateFolder(environment);
  const [theirs, own] = [{ ...environment.variables, HITL_STATE_DIR }, environment.variables]
    .map((variables) => readMarker({ ...environment, variables }))
    .map((marker) => (marker?.until ?? Infinity) > environment.clock.now() ? marker : undefined);
  if (!theirs) return [];
  if (own) {
    if (own.mode !== theirs.mode) warn(`you are ${theirs.mode} in herdr-hitl, but stay ${own.mode} in hail.`);
    return [];
  }
  if (!dryRun) writeMarker(theirs, environment);
  const marked = dryRun ? "would mark" : "marked";
  return [`${marked} you as ${theirs.mode}, as in herdr-hitl. "hail human here" clears that`];
}

/** Adds herdr-hitl's settings to the agents file, where a key that is already set stays. Returns what it did. */
export async function importHerdrHitl(
  { from, mirror = false, dryRun = false }: { from?: string; mirror?: boolean; dryRun?: boolean },
  environment: Environment,
  warn: Warn,
): Promise<string[]> {
  const folder = from ? absolutePath(from, environment) : herdrHitlFolder(environment);
  const [toml, env] = HERDR_HITL_FILES.map((name) => readSettingsFile(`${folder}/${name}`));
  if (!toml && !env) {
    const message = `${folder} has neither config.toml nor .env. Name herdr-hitl's folder with --from.`;
    throw new HailError("not_found", message);
  }
  const root = toml ? parseToml(toml) : {};
  const dotEnv = env ? parseDotEnv(env) : {};
  const bots = (["telegram", "discord"] as const).flatMap((bot) => readBot(bot, root, dotEnv, warn));

  const path = configPath(environment);
  const additions = new Additions(path, dryRun, warn);
  const tokenFiles = new Map<string, string>();
  function convert(file: TomlFile): Tables {
    const tables: Tables = {};
    tables.human = additions.merge("human", readHuman(root, dotEnv), tableIn(file, "human"));
    for (const { bot, table, token } of bots) {
      const existing = tableIn(file, bot);
      const token_file = token && tokenFileFor(path, bot, token);
      const hasOwnToken = Object.keys(existing).length > 0 && existing.token_file !== token_file;
      if (token && hasOwnToken) warn(`[${bot}] keeps its own bot, so questions now come from that one.`);
      else if (token && !statOrNothing(token_file!)) tokenFiles.set(token_file!, token);
      if (!token && !hasOwnToken && table.enabled !== false) {
        warn(`no ${bot} token was found. Put it in a file, and name that as token_file under [${bot}].`);
      }
      if (bot === "telegram" && mirror && existing.mirror === false) {
        warn(
          `--mirror changes nothing, since a key that is set stays. Set mirror = true under [telegram] in ${path}, or run: hail human setup --mirror`,
        );
      }
      const placed = bot === "telegram" ? placeChat(table, existing, mirror) : table;
      const imported = withoutBlanks({ ...placed, token_file: hasOwnToken ? undefined : token_file });
      tables[bot] = additions.merge(bot, imported, existing);
    }
    return tables;
  }

  if (dryRun) convert(readSettingsFile(path) ?? { path, text: "" });
  else {
    await editTables(path, convert).catch((error) => {
      throw notImported(folder, error);
    });
    tokenFiles.forEach((token, file) => writeTokenFile(file, token));
  }
  return [
    ...additions.lines,
    ...[...tokenFiles.keys()].map((file) => `${dryRun ? "would put" : "put"} a token in ${file}`),
    ...importMarker(environment, dryRun, warn),
  ];
}

const SETTING_NAME = /(?<!\w)(?:HITL|TELEGRAM|DISCORD)_\w+/;

/** The variables in herdr-hitl's `.env`. Throws a `config` error for a setting that `parseEnv` would pass over. */
function parseDotEnv({ path, text }: SettingsFile): DotEnv {
  const content = withUnixLineEnds(text).replaceAll("\u00a0", " ");
  const variables = parseEnv(content) as DotEnv;
  for (const [i, line] of content.split("\n").entries()) {
    const [name] = SETTING_NAME.exec(line.split(/[#=]/, 1)[0]!) ?? [];
    if (name === undefined || variables[name] !== undefined) continue;
    throw configError(`${path}:${i + 1}: cannot read ${name}. Write the line as ${name}=value.`);
  }
  return variables;
}
