import { dirname } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { valueAt } from "../../base/text/json.ts";
import type { Runner } from "../../runner/runner.ts";
import { CLIENTS } from "./clients.ts";
import { contains, isSame } from "./formats/format.ts";
import { shakeHands, type Verdict } from "./handshake.ts";
import { fileOf, receiptKey } from "./part.ts";
import { EXTENSION } from "./pi_extension.ts";
import { type Scope, type Setup, type Step, stepsFor } from "./plan.ts";
import { type Receipt, Receipts } from "./receipts.ts";
import { readTextFile } from "./text_file.ts";

type Around = Setup & { readonly runner: Runner; readonly signal: AbortSignal };

export interface InstallCheckup extends Verdict {
  readonly name: string;
}

const PREFIXES: Readonly<Record<string, string>> = { "MCP server": "mcp" };

async function verdictOn(
  { part }: Step,
  current: unknown,
  receipt: Receipt | undefined,
  command: string,
  around: Around,
): Promise<Verdict> {
  const { label, path, wanted } = part;
  if (current === undefined) {
    return { ok: false, detail: `the ${label} is gone from ${path}. Run: ${command}` };
  }
  const isUntouched = isSame(current, receipt?.value);
  const remark = contains(current, wanted) || !isUntouched ? "" : `. It is out of date. Run: ${command}`;
  if (label !== "MCP server") return { ok: true, detail: path + remark };

  const fix = `Run: ${command}${isUntouched ? "" : " --force"}`;
  if (valueAt(current, "enabled") === false) return { ok: true, detail: `switched off in ${path}` };
  if (valueAt(current, "url") !== undefined) {
    return { ok: true, detail: `a URL in ${path}, which was not tried` };
  }
  const { ok, detail } = await shakeHands(current, fix, around);
  return { ok, detail: ok ? detail + remark : detail };
}

/** What stands in the part's place, or nothing if the place cannot be read. */
function peek({ part }: Step): unknown {
  try {
    return part.read(readTextFile(part.path).text);
  } catch {
    return undefined;
  }
}

/** Undefined where there is no sign that the step was ever installed. */
async function check(
  step: Step,
  isProject: boolean,
  receipts: Receipts,
  around: Around,
): Promise<Verdict | undefined> {
  const { target, part } = step;
  const receipt = receipts.files.get(receiptKey(part));
  const flag = !isProject ? "" : target === "mcp" ? " --write" : " --project";
  const command = `hail install ${target}${part.label === "hook" ? " --approvals" : flag}`;
  if (!receipt?.owners.includes(target)) {
    const byHand = !isProject && part.label === "MCP server" ? peek(step) : undefined;
    return byHand === undefined ? undefined : await verdictOn(step, byHand, undefined, command, around);
  }
  try {
    const { text } = readTextFile(part.path);
    const current = part.read(text);
    const fault = current !== undefined && part.faultIn?.(current, text);
    if (fault) return { ok: false, detail: fault };
    // A file of the working folder must never choose what hail runs.
    if (isProject && current !== undefined && !isSame(current, receipt.value)) {
      return { ok: true, detail: `${part.path} was edited after hail added to it, and was not tried` };
    }
    return await verdictOn(step, current, receipt, command, around);
  } catch (error) {
    return { ok: false, detail: messageOf(error) };
  }
}

/** One line for all the files of an extension. One that a newer hail has added has no receipt yet. */
function* extensionCheckup(steps: readonly Step[], receipts: Receipts): Generator<InstallCheckup> {
  const files = steps.map((step) => ({
    ...step,
    current: peek(step),
    receipt: receipts.files.get(fileOf(step.part)),
  }));
  const installed = files.find(({ receipt }) => receipt);
  if (!installed) return;
  const name = `${EXTENSION}:${installed.target}`;
  const fix = `Run: hail install ${installed.target}`;
  const gone = files.find(({ current, receipt }) => receipt && current === undefined);
  if (gone) return yield { name, ok: false, detail: `${gone.part.path} is gone. ${fix}` };
  const isOld = files.some(({ part, current, receipt }) =>
    current !== part.wanted && current === receipt?.value
  );
  yield {
    name,
    ok: true,
    detail: dirname(installed.part.path) + (isOld ? `. It is out of date. ${fix}` : ""),
  };
}

/** Checks what hail installed for the user and in the working folder, and the user's own entries for hail. */
export async function* installCheckups(around: Around): AsyncGenerator<InstallCheckup> {
  let receipts: Receipts;
  try {
    receipts = new Receipts(around.environment);
  } catch (error) {
    return yield { name: "install:receipts", ok: false, detail: messageOf(error) };
  }
  const seen = new Set<string>();
  for (const client of CLIENTS) {
    for (const where of ["user", "project"] satisfies Scope["skill"][]) {
      try {
        const steps = stepsFor(client, { skill: where, server: where, approvals: where === "user" }, around);
        const isExtension = ({ part }: Step): boolean => part.label === EXTENSION;
        for (const step of steps.filter((step) => !isExtension(step))) {
          const { target, part: { label, path } } = step;
          // In the home folder, a project's places are the user's.
          if (seen.has(target + label + path)) continue;
          seen.add(target + label + path);
          const verdict = await check(step, where === "project", receipts, around);
          const name = `${PREFIXES[label] ?? label}:${target === "mcp" ? "project" : target}`;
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
