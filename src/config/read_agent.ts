import type { JsonObject } from "../base/text/json.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { type Agent, COSTS, PERMISSION_LEVELS, permissionsProblem, sandboxFor } from "./agent.ts";
import * as field from "./fields.ts";
import { type Field, type Finding, InvalidSetting, type KeyPath, readField, readTable } from "./fields.ts";
import { REQUEST_MODES } from "./modes.ts";
import { agentNameProblem } from "./names.ts";
import { CALL_PLACEHOLDERS, placeholdersIn, type Preset, settingsOf } from "./preset.ts";
import type { Presets } from "./presets.ts";
import { profileName } from "./profiles.ts";
import { messageRouteField, parserField } from "./read_preset.ts";
import { TARGETS } from "./target.ts";

const LARGEST_MAX_CHARS = 8_000_000;
const COST_PARSERS: readonly Agent["parser"][] = [
  "claude",
  "opencode",
  "pi",
  "openclaw",
  "hermes",
  "goose",
  "acp",
];

/** hail checks these keys, though only presets use them. */
const ADVICE_PLACEHOLDERS = ["advice_agent_id", "advice_toolsets"];
const READ_ONLY_TOOLSETS = "web search session_search vision video x_search stt clarify hail".split(" ");

const host: Field<string> = {
  expected: 'an SSH alias or user@host, such as "my-vps". Ports and options belong in ~/.ssh/config',
  read: (value) => /^(?!-)[\w.@:[\]-]*$/.exec(field.text.read(value)?.trim() ?? "-")?.[0],
};

/** The value of the key `host`, unless it means this machine. */
export function remoteHost(value: unknown): string | undefined {
  return typeof value === "string" && !["", "local", "localhost"].includes(value) ? value : undefined;
}

/** A list stands for its items with commas between them. */
const setting: Field<string> = {
  expected: field.scalar.expected,
  read: (value) =>
    field.scalar.read(value) ?? (field.listOf(field.text, "").read(value)?.join(",") || undefined),
};

const toolsets: Field<string> = {
  expected: `read-only toolsets separated by commas, from: ${READ_ONLY_TOOLSETS.join(", ")}`,
  read(value) {
    const names = field.text.read(value)?.split(",").map((name) => name.trim());
    return names?.every((name) => READ_ONLY_TOOLSETS.includes(name)) ? names.join(",") : undefined;
  },
};

function pathsLike(example: string): Field<readonly string[]> {
  return field.listOf(field.rootedPath, `a list of paths that start with / or ~/, such as ["${example}"]`);
}

export const AGENT_FIELDS = {
  sandbox: field.yesOrNo,
  sandbox_readable: pathsLike("~/.aws"),
  sandbox_writable: pathsLike("~/.mybot/"),
  max_cost_per_day: field.amount,
  default_mode: field.oneOf(...REQUEST_MODES),
  default_profile: profileName,
  permissions: field.oneOf(...PERMISSION_LEVELS),
  pinned_to: field.nonBlankText,
  preset: field.nonBlankText,
  host,
  forced_command: field.yesOrNo,
  ssh_reuse: field.yesOrNo,
  command: field.text,
  advice_command: field.nonBlankText,
  advice_agent_id: field.nonBlankText,
  advice_toolsets: toolsets,
  message_via: messageRouteField,
  extra_args: field.listOf(field.text, 'a list of arguments, such as ["--effort", "high"]'),
  path: field.listOf(field.text, 'a list of folders, such as ["~/.local/bin"]'),
  cwd: field.nonBlankText,
  timeout: field.duration,
  max_chars: field.count,
  max_calls_per_day: field.count,
  parser: parserField,
  footer: field.text,
  description: field.text,
  skills: field.listOf(field.nonBlankText, 'a list of names, such as ["code-review"]'),
  cost: field.oneOf(...COSTS),
  feed_command: field.scalar,
  hermes_home: field.scalar,
  mailbox: field.scalar,
};

export interface AgentDefaults {
  readonly presets: Presets;
  readonly sshReuse: boolean;
  readonly warn: (finding: Finding) => void;
}

/** Checks what no single key shows: that the keys make sense together. */
function checkCombination(agent: Agent, at: KeyPath): void {
  const { preset, settings } = agent;
  const reject = (key: string, problem: string): never => {
    throw new InvalidSetting([...at, key], problem);
  };
  const isPinned = agent.target.kind === "pinned";
  if (preset.isShell && !agent.command && !agent.pinnedTo) {
    const fix = agent.parser === "acp"
      ? 'Add the one that starts the agent, as in command = "opencode acp".'
      : 'Add command = "my-agent --stdin", or name a preset, as in preset = "claude".';
    reject("command", `is missing. ${fix}`);
  }
  if (isPinned && agent.parser === "acp") {
    reject("forced_command", "cannot go with the Agent Client Protocol. Use a full key, or another preset.");
  }
  if (agent.sandbox && isPinned) {
    const problem =
      "cannot hold with a pinned key, whose server decides what runs. Remove it, and run bwrap there.";
    reject("sandbox", problem);
  }
  if (agent.sandbox && preset.gateway) {
    const problem =
      `cannot hold ${preset.name}, whose work may run in a gateway outside the sandbox. Remove it.`;
    reject("sandbox", problem);
  }
  if (agent.maxCostPerDay !== undefined && !COST_PARSERS.includes(agent.parser)) {
    reject("max_cost_per_day", "cannot hold, because this agent reports no cost. Use max_calls_per_day.");
  }
  const problem = permissionsProblem(agent, agent.permissions);
  if (problem) reject("permissions", problem);
  if (agent.extraArguments && (preset.isShell || isPinned)) {
    reject("extra_args", "cannot be added to a command of your own. Put them into that command.");
  }
  if (agent.pinnedTo && !isPinned) reject("pinned_to", "needs forced_command = true. Add it.");
  if (isPinned && !agent.host) reject("forced_command", 'needs a host. Add host = "my-vps".');
  if (agent.adviceCommand !== undefined && agent.adviceCommand === agent.command) {
    reject("advice_command", "is the same as command. Name the read-only variant, or remove it.");
  }
  for (const [placeholder, standIn] of preset.advice.replace) {
    if (settings.has(standIn) && settings.get(standIn) === settings.get(placeholder)) {
      reject(standIn, `is the same as ${placeholder}. Name the read-only one, or remove it.`);
    }
  }
  const routeArgs = preset.message.args[agent.messageVia] ??
    reject("message_via", `can only be "${preset.message.via}" with the ${preset.name} preset.`);
  // Advice switches count even inside a group: a call must never run without them.
  const required = [...preset.args, ...routeArgs].filter((template) => typeof template === "string");
  const needed = [...required, ...preset.advice.args, ...preset.env.values(), ...preset.advice.env.values()];
  const missing = placeholdersIn(needed).find((at) => !CALL_PLACEHOLDERS.includes(at) && !settings.has(at));
  if (missing) reject(missing, `is missing, and the ${preset.name} preset needs it. Add ${missing} = "…".`);
}

async function presetOf(given: unknown, presets: Presets, at: KeyPath): Promise<Preset> {
  const name = readField(given ?? "command", field.nonBlankText, [...at, "preset"]);
  const preset = await presets.get(name);
  if (preset) return preset;
  const hint = didYouMean(name, presets.names()) ||
    ` Use one of ${presets.names().join(", ")}, or write your own in ${presets.folder}/.`;
  throw new InvalidSetting([...at, "preset"], `is "${name}", which is not a preset.${hint}`);
}

/** The values of the preset's placeholders, and a finding for each key that neither hail nor the preset uses. */
function readPlaceholders(
  preset: Preset,
  entries: JsonObject,
  ownKeys: readonly string[],
  at: KeyPath,
): { settings: Map<string, string>; unused: Finding[] } {
  const settings = new Map(preset.defaults);
  const unused: Finding[] = [];
  const placeholders = settingsOf(preset);
  for (const [key, value] of Object.entries(entries)) {
    if (ownKeys.includes(key) && setting.read(value) === undefined) continue;
    if (placeholders.includes(key)) settings.set(key, readField(value, setting, [...at, key]));
    else if (!ownKeys.includes(key)) {
      const known = [...Object.keys(AGENT_FIELDS), ...placeholders].filter((name) => name !== key);
      const hint = didYouMean(key, known) || " Remove it.";
      unused.push({ at: [...at, key], problem: `is not used by the ${preset.name} preset.${hint}` });
    }
  }
  return { settings, unused };
}

/**
 * Reads one `[agents.NAME]` table. Throws `InvalidSetting`. A user's preset may have a placeholder with the name of one
 * of hail's keys. A value there that hail cannot use, such as `sandbox = "workspace"`, is only the preset's.
 */
export async function readAgent(name: string, value: unknown, defaults: AgentDefaults): Promise<Agent> {
  const at = ["agents", name];
  const nameProblem = agentNameProblem(name);
  if (nameProblem) throw new InvalidSetting(at, nameProblem);
  const entries = readField(value, field.table, at);
  const preset = await presetOf(entries.preset, defaults.presets, at);
  for (const forHail: Record<string, unknown> = { ...entries };;) {
    try {
      return await agentFrom(name, preset, entries, forHail, defaults);
    } catch (error) {
      const key = error instanceof InvalidSetting ? error.at[2] ?? "" : "";
      const isShared = Object.hasOwn(forHail, key) && settingsOf(preset).includes(key);
      if (!isShared || ADVICE_PLACEHOLDERS.includes(key)) throw error;
      delete forHail[key];
    }
  }
}

/** `forHail` is the part of `entries` in which hail looks for its own keys. */
async function agentFrom(
  name: string,
  preset: Preset,
  entries: JsonObject,
  forHail: JsonObject,
  defaults: AgentDefaults,
): Promise<Agent> {
  const at = ["agents", name];
  const { values } = readTable(forHail, AGENT_FIELDS, at);
  const isHermes = preset.parser === "hermes";
  const notOwn = [
    ...ADVICE_PLACEHOLDERS,
    ...preset.isShell ? [] : ["command", "advice_command"],
    ...isHermes ? [] : ["hermes_home", "mailbox"],
  ];
  const ownKeys = Object.keys(values).filter((key) => !notOwn.includes(key));
  const checked = Object.fromEntries(Object.entries(values).filter(([key]) => notOwn.includes(key)));
  const { settings, unused } = readPlaceholders(preset, { ...entries, ...checked }, ownKeys, at);

  const host = remoteHost(values.host);
  const { sandbox_readable: readable, sandbox_writable: writable } = values;
  const agent: Agent = {
    name,
    preset,
    target: TARGETS[values.forced_command ? "pinned" : host ? "ssh" : "local"],
    host,
    pinnedTo: values.pinned_to,
    sshReuse: values.ssh_reuse ?? defaults.sshReuse,
    command: preset.isShell ? values.command?.trim() : undefined,
    adviceCommand: preset.isShell ? values.advice_command : undefined,
    settings,
    messageVia: values.message_via ?? preset.message.via,
    path: values.path ?? [],
    cwd: values.cwd,
    timeoutSeconds: values.timeout,
    defaultMode: values.default_mode ?? (values.pinned_to ? "advice" : undefined),
    defaultProfile: values.default_profile,
    permissions: values.permissions ?? "inherit",
    extraArguments: values.extra_args,
    maxChars: values.max_chars && Math.min(values.max_chars, LARGEST_MAX_CHARS),
    maxCallsPerDay: values.max_calls_per_day,
    maxCostPerDay: values.max_cost_per_day,
    sandbox: values.sandbox ? sandboxFor(preset, readable, writable) : undefined,
    parser: values.parser ?? preset.parser,
    footer: values.footer === undefined
      ? undefined
      : (await import("./read_footer.ts")).readFooter(values.footer, [...at, "footer"]),
    description: values.description ?? preset.description,
    skills: (values.skills ?? []).map((skill) => skill.toLowerCase()),
    cost: values.cost ?? "medium",
    feed: {
      command: values.feed_command?.trim(),
      ...(isHermes && { hermesHome: values.hermes_home, mailbox: values.mailbox }),
    },
  };
  checkCombination(agent, at);
  unused.forEach(defaults.warn);
  for (const key of ["sandbox_readable", "sandbox_writable"] as const) {
    if (!values[key] || values.sandbox !== undefined) continue;
    defaults.warn({ at: [...at, key], problem: "has no effect. Add sandbox = true." });
  }
  return agent;
}
