import { settlesWithin } from "../base/async.ts";
import { shellCommand } from "../base/text/shell_quote.ts";
import { Child, type ChildOptions, trySignal } from "./child.ts";
import familyScript from "./family.sh" with { type: "text" };

export const SH = "/bin/sh";
export const BASH = "/bin/bash";
const SCRIPT_LIMIT_MS = 15_000;

/** Runs one of hail's own scripts to its end. True if it succeeded. */
export async function runScript(script: string, options: ChildOptions): Promise<boolean> {
  const shell = new Child([SH], options);
  shell.endInput(script);
  if (!await settlesWithin(Promise.all([shell.exited, shell.drained]), SCRIPT_LIMIT_MS)) shell.kill();
  // A ps that hangs stays behind in the script's group.
  if (await shell.exited !== 0) trySignal(-shell.pid, "SIGKILL");
  await shell.release();
  return await shell.exited === 0;
}

/** A call of `end_family`, which family.sh describes. It takes the noted groups from the shell's `$groups`. */
export function endFamilyCommand(root: number | undefined, tag: string, spare = ""): string {
  return `${shellCommand(["end_family", String(root ?? "none"), tag, spare])} "\${groups-}"`;
}

export function withFamilyScript(commands: string): string {
  return `${familyScript}\n${commands}\n`;
}
