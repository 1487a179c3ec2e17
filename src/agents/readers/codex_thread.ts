// Opens a conversation in Codex's app server with the settings that `codex exec` would give it.

import { isObject, type JsonObject, stringAt, valueAt } from "../../base/text/json.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { VERSION } from "../../runner/self.ts";
import { showsSandbox } from "./codex_items.ts";
import type { CodexRpc } from "./codex_rpc.ts";
import { namesOnlyInContext } from "./codex_skills.ts";
import type { Turn } from "./reader.ts";

/** From this 0.x on, a profile that denies a read is known to keep allowed commands in the sandbox. */
const OLDEST_ADVISER = 144;

const SANDBOX_MODES = new Map<unknown, string>([
  ["readOnly", "read-only"],
  ["workspaceWrite", "workspace-write"],
  ["dangerFullAccess", "danger-full-access"],
]);

/** The frequent notifications that say nothing more than the completed item does. */
const UNWANTED = [
  "item/commandExecution/outputDelta",
  "item/reasoning/summaryTextDelta",
  "item/reasoning/textDelta",
  "turn/diff/updated",
];

export interface OpenThread {
  readonly id: string;
  /** The protocol's `SandboxPolicy`. */
  readonly sandbox: unknown;
  readonly effort: unknown;
  readonly model?: string;
  /** The file in which Codex records the conversation. */
  readonly path?: string;
}

export async function greet(rpc: Pick<CodexRpc, "request" | "notify">): Promise<unknown> {
  const greeting = await rpc.request("initialize", {
    clientInfo: { name: "hail", version: VERSION },
    capabilities: { experimentalApi: true, optOutNotificationMethods: UNWANTED },
  });
  rpc.notify("initialized");
  return greeting;
}

/**
 * The app server has no --ignore-rules, and runs a command that a saved rule allows outside its sandbox. It does not
 * under a profile that denies some read, so this one denies a file that is not there. No config can add to a profile
 * whose name it cannot know.
 */
function readOnlySettings(
  greeting: unknown,
  id = randomHex(12),
): JsonObject & { readonly config: JsonObject } {
  const [, major, minor] = /\/(\d+)\.(\d+)\./.exec(stringAt(greeting, "userAgent") ?? "") ?? [];
  if (!(Number(major) > 0 || Number(minor) >= OLDEST_ADVISER)) {
    throw new Error(`before version 0.${OLDEST_ADVISER}, hail cannot keep it read-only. Upgrade it`);
  }
  const name = `hail-advice-${id.slice(-12)}`;
  const filesystem = { [`${stringAt(greeting, "codexHome")}/hail-advice-denied`]: "deny" };
  return {
    approvalPolicy: "never",
    permissions: name,
    config: { default_permissions: name, permissions: { [name]: { extends: ":read-only", filesystem } } },
  };
}

function checkIsReadOnly(thread: unknown, { permissions }: JsonObject): void {
  const isHeld = valueAt(thread, "activePermissionProfile", "id") === permissions &&
    valueAt(thread, "sandbox", "type") === "readOnly" && valueAt(thread, "approvalPolicy") === "never";
  if (!isHeld) throw new Error("it did not take hail's read-only settings");
}

/**
 * A resumed conversation keeps its last sandbox, model and folder, even against the command line. Only a new one shows
 * what the config gives today, so this starts one that is not saved and starts nothing else.
 */
async function configuredSettings(rpc: CodexRpc, cwd: string): Promise<JsonObject> {
  const servers = valueAt(await rpc.request("config/read", { cwd }), "config", "mcp_servers");
  // Whole paths, since a table would replace the one on the command line. A name with a dot has no such path.
  const names = Object.keys(isObject(servers) ? servers : {}).filter((name) => !name.includes("."));
  const switches = [
    ...names.map((name) => `mcp_servers.${name}.enabled`),
    ...["plugins", "apps", "hooks", "shell_snapshot"].map((name) => `features.${name}`),
  ];
  const config = Object.fromEntries(switches.map((path) => [path, false]));
  const sample = await rpc.request("thread/start", { ephemeral: true, config });
  const profile = stringAt(sample, "activePermissionProfile", "id");
  const kept = [
    "model",
    "modelProvider",
    "cwd",
    "runtimeWorkspaceRoots",
    "approvalPolicy",
    "approvalsReviewer",
  ];
  return {
    ...Object.fromEntries([...kept, "reasoningEffort"].map((key) => [key, valueAt(sample, key)])),
    ...profile
      ? { permissions: profile }
      : { sandbox: SANDBOX_MODES.get(valueAt(sample, "sandbox", "type")) ?? "read-only" },
  };
}

/** Throws a `CodexError`, or an error whose message says why the conversation must not be used. */
export async function openThread(
  rpc: CodexRpc,
  { prompt, resumed, permissions, newId }: Turn,
  cwd: string,
): Promise<OpenThread> {
  const greeting = await greet(rpc);
  const readOnly = permissions ? undefined : readOnlySettings(greeting, newId?.());
  const { reasoningEffort: effort, ...configured } = resumed ? await configuredSettings(rpc, cwd) : {};
  const skillsOff = namesOnlyInContext(prompt).map((name) => ({ name, enabled: false }));
  const config = { ...readOnly?.config, ...skillsOff.length > 0 && { "skills.config": skillsOff } };
  const settings = { ...configured, ...readOnly && { ...readOnly, sandbox: undefined }, config };
  // A start that names its folder would mark it as trusted in the user's config.
  const thread = resumed
    ? await rpc.request("thread/resume", { ...settings, threadId: resumed.id, excludeTurns: true })
    : await rpc.request("thread/start", { ...settings, experimentalRawEvents: true });
  if (readOnly) checkIsReadOnly(thread, readOnly);
  const id = stringAt(thread, "thread", "id");
  if (id === undefined) throw new Error("it gave the conversation no id");
  return {
    id,
    sandbox: valueAt(thread, "sandbox"),
    effort,
    model: stringAt(thread, "model"),
    path: stringAt(thread, "thread", "path"),
  };
}

/**
 * Whether the sandbox stopped a command in one of these turns. A command that it stops at once gets no item, and a
 * resumed conversation has no raw events either, so only its record tells. That lies where Codex runs.
 */
export async function recordShowsSandbox(
  rpc: CodexRpc,
  { path, sandbox }: OpenThread,
  turnIds: readonly unknown[],
): Promise<boolean> {
  if (path === undefined || valueAt(sandbox, "type") === "dangerFullAccess") return false;
  const failure = String.raw`"function_call_output".*seconds\\nProcess exited with code [1-9].*"(${
    turnIds.join("|")
  })"`;
  const search = {
    command: ["grep", "-aE", failure, path],
    sandboxPolicy: { type: "dangerFullAccess" },
    timeoutMs: 3000,
  };
  const found = await rpc.request("command/exec", search).catch(() => undefined);
  return showsSandbox(stringAt(found, "stdout") ?? "", sandbox);
}
