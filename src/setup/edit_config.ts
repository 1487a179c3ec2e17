import { parse, stringify } from "smol-toml";
import { configError, HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { isObject, type JsonObject, valueAt } from "../base/text/json.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { type Config, parseConfig } from "../config/config.ts";
import { type Field, InvalidSetting, type KeyPath } from "../config/fields.ts";
import { Presets } from "../config/presets.ts";
import { AGENT_FIELDS, readAgent } from "../config/read_agent.ts";
import { parseToml, type TomlFile } from "../config/toml_file.ts";
import { entriesOf, isWithin, patched } from "../config/toml_layout.ts";
import { editFile, type Rewrite } from "./edit_file.ts";
import { isSame, nested, withValue } from "./install/formats/format.ts";

function agentsIn(root: JsonObject): JsonObject {
  return isObject(root.agents) ? root.agents : {};
}

/** Whether `text` reads back as `content`. */
function holds(text: string, content: JsonObject): boolean {
  const normal = (root: JsonObject): unknown => ({ ...root, agents: agentsIn(root) });
  try {
    return isSame(normal(parseToml({ path: "", text })), normal(content));
  } catch {
    return false;
  }
}

/** The plain edit if it gives `content`, as it does unless the agents are in an inline table. */
function rewritten(file: TomlFile, plainEdit: string, content: JsonObject): string {
  if (holds(plainEdit, content)) return plainEdit;
  const text = patched(file.text, content);
  if (holds(text, content)) return text;
  throw configError(`hail cannot safely edit ${file.path} as it is laid out. Make the change by hand.`);
}

function appended(text: string, tables: JsonObject): string {
  const gap = text === "" || /\n\r?\n$/.test(text) ? "" : text.endsWith("\n") ? "\n" : "\n\n";
  const addition = `${gap}${stringify(tables).trim()}\n`;
  return text + (text.includes("\r\n") ? addition.replaceAll("\n", "\r\n") : addition);
}

/** Takes out a table's own lines, and leaves every comment line. */
function withoutLines(text: string, table: KeyPath): string {
  const own = entriesOf(text).filter(({ at }) => isWithin(at, table));
  return text.split(/(?<=\n)/).filter((line, i) =>
    line.trimStart().startsWith("#") ||
    !own.some(({ firstLine, lastLine }) => firstLine <= i + 1 && i + 1 <= lastLine)
  ).join("");
}

function withAgent(file: TomlFile, name: string, settings: JsonObject): string {
  const root = parseToml(file);
  if (hasAgent(file, name)) {
    throw configError(
      `${file.path} already has an agent "${name}". To change it, leave out --preset: hail add ${name} --set key=value`,
    );
  }
  const content = { ...root, agents: { ...agentsIn(root), [name]: settings } };
  return rewritten(file, appended(file.text, { agents: { [name]: settings } }), content);
}

/** Empty where the file has no such table. */
export function tableIn(file: TomlFile, name: string | KeyPath): JsonObject {
  const table = valueAt(parseToml(file), ...[name].flat());
  return isObject(table) ? table : {};
}

/** The file's text with this table in place of any that it had there. */
export function withTable(file: TomlFile, name: string | KeyPath, table: JsonObject): string {
  const at = [name].flat();
  const root = parseToml(file);
  const [content, alone] = [withValue(root, at, table) as JsonObject, nested(at, table) as JsonObject];
  if (holds(file.text, content)) return file.text;
  if (valueAt(root, ...at) === undefined) return rewritten(file, appended(file.text, alone), content);
  // A patch keeps the table's comments. Where it fails, the table is written anew at the end.
  const edited = patched(file.text, content);
  if (holds(edited, content)) return edited;
  return rewritten(file, appended(withoutLines(file.text, at), alone), content);
}

/** Checks an agent alone, so that an error does not cite a line that was never written. */
async function checkAlone(path: string, name: string, settings: JsonObject, outcome: string): Promise<void> {
  await readAgent(name, settings, { presets: new Presets(path), sshReuse: true, warn() {} }).catch(
    (cause) => {
      throw cause instanceof InvalidSetting ? configError(`${cause.message} ${outcome}`, { cause }) : cause;
    },
  );
}

/** Returns the config as it is afterwards. Nothing is written unless all of it is valid. */
export async function editConfig(path: string, change: Rewrite<TomlFile>): Promise<Config> {
  let config!: Config;
  await editFile(path, async (old = "") => {
    const text = await change({ path, text: old });
    config = await parseConfig({ path, text });
    return text;
  });
  return config;
}

export function hasAgent(file: TomlFile, name: string): boolean {
  return Object.hasOwn(agentsIn(parseToml(file)), name);
}

function withPresets({ path, text }: TomlFile, names: readonly string[]): string {
  return names.reduce((text, name) => withAgent({ path, text }, name, { preset: name }), text);
}

/** With its first agent, the file becomes the whole list. So it also gets those on PATH, which worked until then. */
function withAgentsOnPath(file: TomlFile, onPath: readonly string[]): TomlFile {
  if (Object.keys(agentsIn(parseToml(file))).length > 0) return file;
  return { ...file, text: withPresets(file, onPath) };
}

/** `onPath` names the presets that can be asked while the file has no agent. */
export async function addAgent(
  path: string,
  name: string,
  settings: JsonObject,
  onPath: readonly string[] = [],
): Promise<Config> {
  await checkAlone(path, name, settings, "Nothing was added.");
  const others = onPath.filter((other) => other !== name);
  return await editConfig(path, (file) => withAgent(withAgentsOnPath(file, others), name, settings));
}

/** Sets some of an agent's keys. It may be one of `onPath`, or invalid until then. */
export function changeAgent(
  path: string,
  name: string,
  changes: JsonObject,
  onPath: readonly string[] = [],
): Promise<Config> {
  return editConfig(path, async (old) => {
    const file = withAgentsOnPath(old, onPath);
    if (!hasAgent(file, name)) {
      throw new HailError("not_found", `there is no agent "${name}" in ${path}. See: hail list`);
    }
    const settings = { ...tableIn(file, ["agents", name]), ...changes };
    await checkAlone(path, name, settings, "Nothing was changed.");
    return withTable(file, ["agents", name], settings);
  });
}

/** Works on an agent that is invalid, too. */
export function removeAgent(path: string, name: string): Promise<void> {
  return editFile(path, (text = "") => {
    const root = parseToml({ path, text });
    const { [name]: _, ...others } = agentsIn(root);
    if (!Object.hasOwn(agentsIn(root), name)) {
      const hint = didYouMean(name, Object.keys(others)) || " See: hail list";
      throw new HailError("not_found", `there is no agent "${name}" in ${path}.${hint}`);
    }
    return rewritten({ path, text }, withoutLines(text, ["agents", name]), { ...root, agents: others });
  });
}

const TEMPLATE = `# The agents that hail can reach. Edit this file, or use \`hail add\` and \`hail remove\`.
# Whoever can write to it can make hail run commands: keep it as private as your SSH config.
#
# [agents.reviewer]
# preset = "claude"
#
# [agents.vps]
# preset = "hermes"
# host = "my-vps"              # an alias from ~/.ssh/config
# path = ["~/.local/bin"]      # folders to put in front of PATH there
# timeout = 300                # seconds
# max_calls_per_day = 50
#
# [agents.mine]
# preset = "command"
# command = "my-agent --stdin" # any program that reads the message on stdin
`;

/** Writes the agents file with an agent for each preset. A file that is already there stays as it is. */
export function createConfig(path: string, presetNames: readonly string[]): Promise<void> {
  return editFile(path, (existing) => existing ?? withPresets({ path, text: TEMPLATE }, presetNames));
}

const FIELDS = new Map<string, Field<unknown>>(Object.entries(AGENT_FIELDS));
const OWN_FLAGS = ["preset", "host", "command"];

function typedValue(key: string, text: string): unknown {
  const fromText = FIELDS.get(key)?.fromText;
  if (!fromText) return text;
  if (!text.startsWith("[")) return fromText(text);
  try {
    return parse(`list = ${text}`).list;
  } catch {
    throw new HailError("usage", `${key}=${text} is not a list. Write ${key}=a,b or '${key}=["a", "b"]'.`);
  }
}

/** Reads `key=value` as the TOML value that the key takes. */
export function parseSetting(setting: string): [key: string, value: unknown] {
  const [, key, text] = /^([\w-]+)=([^]*)$/.exec(setting) ?? [];
  if (key === undefined || text === undefined) {
    const message = `"${excerpt(setting, 60)}" is not a setting. Write it as in --set timeout=300.`;
    throw new HailError("usage", message);
  }
  if (OWN_FLAGS.includes(key)) throw new HailError("usage", `give ${key} with --${key}, not with --set.`);
  return [key, typedValue(key, checkPrintable(key, text))];
}

export function checkPrintable(key: string, text: string): string {
  if (!/\p{Cc}/u.test(text)) return text;
  throw new HailError("usage", `the value of ${key} holds a control character. Give it on one line.`);
}
