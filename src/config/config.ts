import type { JsonObject } from "../base/text/json.ts";
import { likelyName } from "../base/text/likely_name.ts";
import type { Agent } from "./agent.ts";
import { loadSection } from "./agents_file.ts";
import type { Environment, Variables } from "./environment.ts";
import * as field from "./fields.ts";
import { type Finding, InvalidSetting, readClosedTable, readTable, unknownKey } from "./fields.ts";
import { readLiveSettings } from "./live.ts";
import { MESSENGER_NAMES, TELEGRAM_FIELDS } from "./messengers.ts";
import { type MissionSettings, OWNER_SECRET_VARIABLES, readMissionSettings } from "./missions.ts";
import { type Mode, MODES } from "./modes.ts";
import { type Policy, POLICY_FIELDS, readPolicy } from "./policy.ts";
import { Presets } from "./presets.ts";
import { type Profile, readProfiles } from "./profiles.ts";
import { readAgent } from "./read_agent.ts";
import { tokenSource } from "./tokens.ts";
import { describeFindings, interpret, type TomlFile } from "./toml_file.ts";
import { readWorktreeSettings, type WorktreeSettings } from "./worktree.ts";

export interface Config {
  readonly path: string;
  /** False when there is no agents file, and everything here is a default. */
  readonly exists: boolean;
  readonly agents: ReadonlyMap<string, Agent>;
  readonly presets: Presets;
  readonly policy: Policy;
  readonly profiles: ReadonlyMap<string, Profile>;
  /** Seconds, for an agent without a timeout of its own. */
  readonly timeouts: Readonly<Record<Mode, number>>;
  /** Unless `isSet`, `maxBytes` is shared with the message. `roots` are the folders, besides its own, from which an MCP caller may take files. */
  readonly context: { readonly maxBytes: number; readonly isSet: boolean; readonly roots: readonly string[] };
  readonly retentionDays?: number;
  readonly tasks: { readonly maxRunning: number; readonly maxQueued: number; readonly takeTurns: boolean };
  /** How long an MCP call waits before it returns a task id. */
  readonly mcpWaitSeconds: number;
  readonly missions: MissionSettings;
  readonly worktree: WorktreeSettings;
  /** Present where calls are posted to Telegram. */
  readonly mirror?: { readonly hasToken: boolean };
  /** Variables that hold hail's own tokens, which no child process may inherit. */
  readonly secretVariables: readonly string[];
  readonly warnings: readonly string[];
}

const MAX_WARNINGS = 20;
/** A message and its context together, where the user has set no limit. */
export const REQUEST_BYTES = 4 * 1024 * 1024;
export const LARGEST_CONTEXT_BYTES = 8 * 1024 * 1024;

export const DEFAULT_TIMEOUTS = { advice: 1800, plan: 1800, draft: 1800, action: 14_400, execute: 14_400 };
const TIMEOUT_FIELDS = Object.fromEntries(MODES.map((mode) => [mode, field.duration]));
const CONTEXT_FIELDS = {
  max_bytes: field.count,
  roots: field.listOf(field.rootedPath, 'a list of folders that start with / or ~/, such as ["~/notes"]'),
};

const anything: field.Field<unknown> = { expected: "anything", read: (value) => value };
const ROOT_FIELDS = {
  agents: field.table,
  policy: field.table,
  profiles: field.table,
  timeouts: field.table,
  context: field.table,
  journal: field.table,
  tasks: field.table,
  mcp: field.table,
  missions: field.table,
  worktree: field.table,
  live: field.table,
  human: anything,
  telegram: anything,
  discord: anything,
  ntfy: anything,
  ssh_reuse: field.yesOrNo,
};

/** Whether calls are mirrored. A faulty `[telegram]` table gives only a warning: it must not stop the asks. */
function isMirrorOn(value: unknown, warn: (finding: Finding) => void): boolean {
  try {
    const telegram = readClosedTable(value, TELEGRAM_FIELDS, ["telegram"]);
    const { chat_id, question_chat_id, mirror, enabled } = telegram;
    if (chat_id === undefined && (mirror ?? question_chat_id === undefined) && enabled !== false) {
      const problem = "is missing. Add the group's id, as in chat_id = -100123.";
      warn({ at: ["telegram", "chat_id"], problem });
    }
    return chat_id !== undefined && mirror !== false && enabled !== false;
  } catch (error) {
    if (!(error instanceof InvalidSetting)) throw error;
    warn(error);
    return false;
  }
}

/** Another program's variable is kept from agents only where hail's own settings take their token from it. */
function secretVariablesOf(root: JsonObject, variables: Variables): string[] {
  return MESSENGER_NAMES.flatMap((name) => [
    `HAIL_${name.toUpperCase()}_TOKEN`,
    ...tokenSource(name, root[name], variables).variables.slice(0, root[name] === undefined ? 2 : 3),
  ]);
}

function strayKey(key: string): Finding {
  const policyKey = likelyName(key, Object.keys(POLICY_FIELDS));
  const problem = policyKey
    ? `has no effect here. Put ${policyKey} under [policy].`
    : unknownKey(key, Object.keys(ROOT_FIELDS));
  return { at: [key], problem };
}

async function readConfig(file: TomlFile, root: JsonObject, variables: Variables): Promise<Config> {
  const findings: Finding[] = [];
  const warn = (finding: Finding): void => void findings.push(finding);
  const { values, others } = readTable(root, ROOT_FIELDS, []);
  for (const [key] of others) warn(strayKey(key));
  const isMirrored = values.telegram !== undefined && isMirrorOn(values.telegram, warn);

  const presets = new Presets(file.path);
  const agents = new Map<string, Agent>();
  for (const [name, value] of Object.entries(values.agents ?? {})) {
    agents.set(name, await readAgent(name, value, { presets, sshReuse: values.ssh_reuse ?? true, warn }));
  }
  const readOpenTable = <F extends field.Fields>(name: "tasks" | "mcp", fields: F): field.Values<F> => {
    const read = readTable(values[name] ?? {}, fields, [name]);
    for (const [key] of read.others) warn({ at: [name, key], problem: unknownKey(key, Object.keys(fields)) });
    return read.values;
  };
  const tasks = readOpenTable("tasks", {
    max_running: field.count,
    max_queued: field.count,
    take_turns: field.yesOrNo,
  });
  const context = readClosedTable(values.context ?? {}, CONTEXT_FIELDS, ["context"]);
  // Only the daemon uses these, and a fault would go unseen there.
  readLiveSettings(values.live);
  const profiles = readProfiles(values.profiles ?? {}, false);
  for (const { name, defaultProfile } of agents.values()) {
    if (defaultProfile === undefined || profiles.has(defaultProfile)) continue;
    const problem = `names no profile of this file. Add [profiles.${defaultProfile}], or remove it.`;
    throw new InvalidSetting(["agents", name, "default_profile"], problem);
  }
  const token = tokenSource("telegram", values.telegram, variables);
  const hasToken = token.file !== undefined || token.variables.some((name) => variables[name]);
  return {
    path: file.path,
    exists: true,
    agents,
    presets,
    policy: readPolicy(values.policy ?? {}),
    profiles,
    timeouts: {
      ...DEFAULT_TIMEOUTS,
      ...readClosedTable(values.timeouts ?? {}, TIMEOUT_FIELDS, ["timeouts"]),
    },
    context: {
      maxBytes: Math.min(context.max_bytes ?? REQUEST_BYTES, LARGEST_CONTEXT_BYTES),
      isSet: context.max_bytes !== undefined,
      roots: context.roots ?? [],
    },
    retentionDays:
      readClosedTable(values.journal ?? {}, { retention_days: field.count }, ["journal"]).retention_days,
    tasks: {
      maxRunning: tasks.max_running ?? 8,
      maxQueued: tasks.max_queued ?? 1000,
      takeTurns: tasks.take_turns ?? true,
    },
    mcpWaitSeconds: readOpenTable("mcp", { wait_seconds: field.duration }).wait_seconds ?? 50,
    missions: readMissionSettings(values.missions ?? {}),
    worktree: readWorktreeSettings(values.worktree ?? {}),
    mirror: isMirrored ? { hasToken } : undefined,
    secretVariables: [...secretVariablesOf(root, variables), ...OWNER_SECRET_VARIABLES],
    warnings: await describeFindings(file, findings.slice(0, MAX_WARNINGS)),
  };
}

/** Throws a `config` error that gives the file, line, key and fix. */
export function parseConfig(file: TomlFile, variables: Variables = {}): Promise<Config> {
  return interpret(file, (root) => readConfig(file, root, variables));
}

export function loadConfig(environment: Environment): Promise<Config> {
  return loadSection(environment, parseConfig);
}
