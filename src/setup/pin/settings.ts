// An agent's settings, as the words of its forced command. They are percent-encoded, which keeps them readable
// in authorized_keys, and plain text to sshd and to every login shell.

import { stringify } from "smol-toml";
import { configError, messageOf } from "../../base/errors.ts";
import { stringAt } from "../../base/text/json.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import type { Agent } from "../../config/agent.ts";
import { type Config, REQUEST_BYTES } from "../../config/config.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import type { Field } from "../../config/fields.ts";
import type { Preset } from "../../config/preset.ts";
import { Presets } from "../../config/presets.ts";
import { AGENT_FIELDS, readAgent } from "../../config/read_agent.ts";
import { readPreset } from "../../config/read_preset.ts";
import { readSettingsFile } from "../../config/settings_file.ts";
import { parseToml } from "../../config/toml_file.ts";
import type { Services } from "../../core/services.ts";

type Value = string | number | boolean | readonly string[] | undefined;

const FIELDS = new Map<string, Field<unknown>>(Object.entries(AGENT_FIELDS));
const LISTS = ["path", "sandbox_readable", "sandbox_writable", "extra_args"];
/** Before a preset's placeholder, whose value is text whatever its name. */
const PLACEHOLDER = "set.";
const OWN_PRESET = "preset_file";
/** In every line, so that a hail whose sandbox leaves the home readable refuses the key. Absent, it is true. */
const CONFINE = "confine";
/** For the asking side's header and fences. */
const FRAMING_CHARS = 8000;

function encoded(text: string): string {
  return encodeURIComponent(text)
    .replace(/[!'()*~]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%2F", "/");
}

export function adviceSeconds(agent: Agent, { profiles, timeouts }: Config): number {
  return profiles.get(agent.defaultProfile ?? "")?.timeoutSeconds ?? agent.timeoutSeconds ?? timeouts.advice;
}

/** A login has neither this shell's PATH nor its folder. */
function placeOf({ host, path, cwd }: Agent, environment: Environment): Record<string, Value> {
  if (host) return { path, cwd };
  const inherited = (environment.variables.PATH ?? "").split(":").filter((at) => at.startsWith("/"));
  return {
    path: [...new Set([...path.map((at) => absolutePath(at, environment)), ...inherited])],
    cwd: cwd && absolutePath(cwd, environment),
  };
}

function settingsOf(agent: Agent, config: Config, environment: Environment): Record<string, Value> {
  const { preset, sandbox } = agent;
  const ownPreset = readSettingsFile(`${config.presets.folder}/${preset.name}.toml`);
  const file = readSettingsFile(config.path);
  const placeholders = {
    ...Object.fromEntries(agent.settings),
    ...config.profiles.get(agent.defaultProfile ?? "")?.options,
  };
  return {
    preset: preset.name,
    [OWN_PRESET]: ownPreset && stringify(parseToml(ownPreset)),
    // The command for actions is not put on the server.
    command: agent.adviceCommand ? "false" : agent.command,
    advice_command: agent.adviceCommand,
    ...Object.fromEntries(
      Object.entries(placeholders).filter(([key, value]) => value !== preset.defaults.get(key))
        .map(([key, value]) => [PLACEHOLDER + key, value]),
    ),
    ...placeOf(agent, environment),
    sandbox: sandbox && true,
    sandbox_readable: sandbox?.readable.slice(preset.reads.length),
    sandbox_writable: sandbox?.writable.slice(preset.state.length),
    message_via: agent.messageVia === preset.message.via ? undefined : agent.messageVia,
    parser: agent.parser === preset.parser ? undefined : agent.parser,
    footer: file && stringAt(parseToml(file), "agents", agent.name, "footer"),
    timeout: adviceSeconds(agent, config),
    // Context files arrive as part of the message.
    max_chars: (agent.maxChars ?? 0) + Math.max(config.context.maxBytes, agent.maxChars ? 0 : REQUEST_BYTES) +
      FRAMING_CHARS,
    extra_args: agent.extraArguments,
    max_calls_per_day: agent.maxCallsPerDay,
    max_cost_per_day: agent.maxCostPerDay,
  };
}

/** Throws for a setting that looks like a secret. */
export function wordsOf(agent: Agent, isConfined: boolean, { config, environment }: Services): string[] {
  const words = Object.entries(settingsOf(agent, config, environment)).flatMap(([key, values]) =>
    [values ?? []].flat().map((value) => {
      const setting = `${key}=${value}`;
      if (maskSecrets(setting) === setting) return `${encoded(key)}=${encoded(String(value))}`;
      const name = key.replace(PLACEHOLDER, "");
      throw configError(
        `${name} of ${agent.name} seems to hold a secret, which the key's line would show. ` +
          "Move it into a script or the program's own config, where the agent runs.",
      );
    })
  );
  return [agent.name, `${CONFINE}=${isConfined}`, ...words];
}

/** The built-in presets, and the one that came with the words. None is read from the disk. */
class PresetsOfKey extends Presets {
  constructor(private readonly text: string | undefined) {
    super("/dev/null/agents.toml");
  }

  override async get(name: string): Promise<Preset | undefined> {
    const { text } = this;
    return text === undefined ? await super.get(name) : readPreset(name, parseToml({ path: name, text }));
  }
}

/** The agent that `wordsOf` described. A setting that this version does not know is an error, since it may be a limit. */
export async function agentFrom(
  [name = "", ...words]: readonly string[],
): Promise<{ agent: Agent; isConfined: boolean }> {
  try {
    let isConfined = true;
    const table = new Map<string, unknown>();
    let ownPreset: string | undefined;
    for (const word of words) {
      const [key = "", text = ""] = word.split("=").map(decodeURIComponent);
      if (key === OWN_PRESET) ownPreset = text;
      else if (key === CONFINE) isConfined = text !== "false";
      else if (key.startsWith(PLACEHOLDER)) table.set(key.slice(PLACEHOLDER.length), text);
      else if (LISTS.includes(key)) table.set(key, [table.get(key) ?? [], text].flat());
      else if (FIELDS.has(key)) table.set(key, FIELDS.get(key)!.fromText?.(text) ?? text);
      else throw new Error(`it does not know ${key}.`);
    }
    const defaults = { presets: new PresetsOfKey(ownPreset), sshReuse: false, warn() {} };
    return { agent: await readAgent(name, Object.fromEntries(table), defaults), isConfined };
  } catch (cause) {
    const problem = `this hail cannot read the key's settings: ${messageOf(cause)}`;
    throw configError(`${problem} Upgrade it with hail deploy, and pin again.`, { cause });
  }
}
