import { dirname } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { isObject, listAt, parseObject, stringAt, valueAt } from "../../base/text/json.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { type Job, plainJob } from "../../runner/job.ts";
import { VERSION } from "../../runner/self.ts";
import type { CheckOutcome, Checkup } from "../doctor.ts";
import { complaintOf } from "./agent_command.ts";
import { APPROVALS } from "./claude_mod.ts";
import { CLIENTS } from "./clients.ts";
import { readTextFile } from "./files.ts";
import { contains, isSame } from "./formats/format.ts";
import { fileOf, receiptKey } from "./part.ts";
import { EXTENSION } from "./pi_extension.ts";
import { type InstallContext, type InstallScope, type InstallStep, stepsFor } from "./plan.ts";
import { type Receipt, Receipts } from "./receipts.ts";

const passed = (detail: string): CheckOutcome => ({ ok: true, detail });
const failed = (detail: string): CheckOutcome => ({ ok: false, detail });

async function verdictOn(
  { part }: InstallStep,
  current: unknown,
  receipt: Receipt | undefined,
  command: string,
  context: InstallContext,
): Promise<CheckOutcome> {
  const { label, path, wanted } = part;
  if (current === undefined) {
    return failed(`the ${label} is gone from ${path}. Run: ${command}`);
  }
  const isUntouched = isSame(current, receipt?.value);
  const remark = contains(current, wanted) || !isUntouched ? "" : `. It is out of date. Run: ${command}`;
  if (label !== "MCP server") return passed(path + remark);

  const fix = `Run: ${command}${isUntouched ? "" : " --force"}`;
  if (valueAt(current, "enabled") === false) return passed(`switched off in ${path}`);
  if (valueAt(current, "url") !== undefined) {
    return passed(`a URL in ${path}, which was not tried`);
  }
  const { ok, detail } = await tryServer(current, fix, context);
  return { ok, detail: ok ? detail + remark : detail };
}

/** What stands in the part's place, or nothing if the place cannot be read. */
function currentValue({ part }: InstallStep): unknown {
  try {
    return part.read(readTextFile(part.path).text);
  } catch {
    return undefined;
  }
}

/** Undefined where there is no sign that the step was ever installed. */
async function check(
  step: InstallStep,
  isProject: boolean,
  receipts: Receipts,
  context: InstallContext,
): Promise<CheckOutcome | undefined> {
  const { target, part } = step;
  const receipt = receipts.files.get(receiptKey(part));
  const flag = !isProject ? "" : target === "mcp" ? " --write" : " --project";
  const command = `hail install ${target}${part.label === APPROVALS ? " --approvals" : flag}`;
  if (!receipt?.owners.includes(target)) {
    const byHand = !isProject && part.label === "MCP server" ? currentValue(step) : undefined;
    return byHand === undefined ? undefined : await verdictOn(step, byHand, undefined, command, context);
  }
  try {
    const current = part.read(readTextFile(part.path).text);
    // A file of the working folder must never choose what hail runs.
    if (isProject && current !== undefined && !isSame(current, receipt.value)) {
      return passed(`${part.path} was edited after hail added to it, and was not tried`);
    }
    return await verdictOn(step, current, receipt, command, context);
  } catch (error) {
    return failed(messageOf(error));
  }
}

/** One line for all the files of an extension. One that a newer hail has added has no receipt yet. */
function* extensionCheckup(steps: readonly InstallStep[], receipts: Receipts): Generator<Checkup> {
  const files = steps.map((step) => (
    { ...step, current: currentValue(step), receipt: receipts.files.get(fileOf(step.part)) }
  ));
  const installed = files.find(({ receipt }) => receipt);
  if (!installed) return;
  const name = `${EXTENSION}:${installed.target}`;
  const fix = `Run: hail install ${installed.target}`;
  const gone = files.find(({ current, receipt }) => receipt && current === undefined);
  if (gone) return yield { name, ok: false, detail: `${gone.part.path} is gone. ${fix}` };
  const isOld = files.some(({ part, current, receipt }) =>
    current !== part.wanted && current === receipt?.value
  );
  const remark = isOld ? `. It is out of date. ${fix}` : "";
  yield { name, ...passed(dirname(installed.part.path) + remark) };
}

/** Checks what hail installed for the user and in the working folder, and the user's own entries for hail. */
export async function* installCheckups(context: InstallContext): AsyncGenerator<Checkup> {
  let receipts: Receipts;
  try {
    receipts = new Receipts(context.environment);
  } catch (error) {
    return yield { name: "install:receipts", ok: false, detail: messageOf(error) };
  }
  const seen = new Set<string>();
  for (const client of CLIENTS) {
    for (const where of ["user", "project"] satisfies InstallScope["skill"][]) {
      try {
        const steps = stepsFor(client, { skill: where, server: where, approvals: where === "user" }, context);
        const isExtension = ({ part }: InstallStep): boolean => part.label === EXTENSION;
        for (const step of steps.filter((step) => !isExtension(step) && !step.isRetired)) {
          const { target, part: { label, path } } = step;
          // In the home folder, a project's places are the user's.
          if (seen.has(target + label + path)) continue;
          seen.add(target + label + path);
          const verdict = await check(step, where === "project", receipts, context);
          const name = `${label === "MCP server" ? "mcp" : label}:${target === "mcp" ? "project" : target}`;
          if (verdict) yield { name, ...verdict };
        }
        yield* extensionCheckup(steps.filter(isExtension), receipts);
      } catch (error) {
        if (receipts.isInstalled(client.target)) {
          yield { name: `install:${client.target}`, ok: false, detail: messageOf(error) };
        }
      }
    }
  }
}

const HANDSHAKE_SECONDS = 30;
const HANDSHAKE_OUTPUT = { characters: 1_000_000, beyond: "keep start" } as const;
const PLACEHOLDER = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}/g;

const clientInfo = { name: "hail-doctor", version: VERSION };
/** Written out, because the SDK's client would start the server itself, and not through the runner. */
const MESSAGES = [
  { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");

/** The entry's command as its client would start it, or undefined for an entry that has none. */
function jobOf(entry: unknown, { environment, config }: InstallContext): Job | undefined {
  const { variables } = environment;
  const expand = (word: unknown): string =>
    String(word).replace(PLACEHOLDER, (_, name, usual, other) => variables[name ?? other] || (usual ?? ""));
  const [program, ...args] = [valueAt(entry, "command") ?? [], listAt(entry, "args")].flat().map(expand);
  if (!program) return undefined;
  const env = valueAt(entry, "env") ?? valueAt(entry, "environment");
  const given = Object.entries(isObject(env) ? env : {});
  return plainJob({
    argv: [program, ...args],
    input: MESSAGES,
    variables: Object.fromEntries(given.map(([name, value]) => [name, expand(value)])),
    secretVariables: config.secretVariables,
    cwd: expand(stringAt(entry, "cwd") ?? "/"),
    timeoutSeconds: HANDSHAKE_SECONDS,
  });
}

/** Starts the command of an MCP entry, and checks that hail answers and lists tools. `fix` is the next step. */
async function tryServer(entry: unknown, fix: string, context: InstallContext): Promise<CheckOutcome> {
  const job = jobOf(entry, context);
  if (!job) return failed(`the entry has no command. ${fix}`);
  const { ending, output } = await collectOutput(context.runner, job, context.signal, HANDSHAKE_OUTPUT);
  const messages = output.split("\n").map(parseObject);
  const resultOf = (id: number): unknown => messages.find((message) => message?.id === id)?.result;
  // Only the program is named: its arguments may hold a secret.
  const program = complaintOf(job.argv[0], {});
  const tools = listAt(resultOf(2), "tools");
  if (stringAt(resultOf(1), "serverInfo", "name") === "hail" && tools.length > 0) {
    const version = excerpt(stringAt(resultOf(1), "serverInfo", "version") ?? "", 40);
    return passed(`${program} answers as hail ${version}, with ${tools.length} tools`);
  }
  if (ending.kind === "not_started") return failed(ending.error.message);
  if (ending.kind === "exited" && ending.check?.verdict === "no-program") {
    return failed(`there is no program ${program}. ${fix}`);
  }
  const said = ending.kind === "exited"
    ? complaintOf(ending.stderr, entry)
    : `no answer within ${HANDSHAKE_SECONDS} s`;
  return failed(`${program} does not answer as hail's MCP server${said && ` (${said})`}. ${fix}`);
}
