import { settlesBefore, settlesWithin } from "../../base/async.ts";
import { asHailError, HailError, messageOf } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { Child, Tail } from "../child.ts";
import type { Ending, Job, RunOptions } from "../job.ts";
import { LATE_OUTPUT_MS, missingFolder, NOT_FOUND, placeOf, sendInput } from "../local.ts";
import type { SpawnContext } from "../spawn_context.ts";
import { type Disk, endTreeCommand, type WindowsCommand, windowsCommand } from "./command.ts";

const END_LIMIT_MS = 10_000;

const DISK: Disk = {
  isFile: (path) => statOrNothing(path)?.isFile === true,
  read: (path) => Deno.readTextFileSync(path),
};

/** How the job would start, or how it has ended without starting. */
function prepare(job: Job, context: SpawnContext): WindowsCommand | Ending {
  const { cwd, env } = placeOf(job, context);
  try {
    return missingFolder(cwd) ?? windowsCommand(job, { ...context.environment, cwd, variables: env }, DISK) ??
      { kind: "exited", code: NOT_FOUND, stderr: "", check: { verdict: "no-program", name: job.argv[0] } };
  } catch (error) {
    return { kind: "not_started", error: asHailError(error), isProven: true };
  }
}

export function probeOnWindows(job: Job, context: SpawnContext): Ending {
  const command = prepare(job, context);
  if ("kind" in command) return command;
  return { kind: "exited", code: NOT_FOUND, stderr: "", check: { verdict: "found", name: command.program } };
}

/** True if all of the tree has ended. */
async function endTree(root: Child, { environment, env }: SpawnContext): Promise<boolean> {
  let killer: Child | undefined;
  try {
    killer = new Child(endTreeCommand(root.pid, environment), { env });
    return await settlesWithin(killer.exited, END_LIMIT_MS) && await killer.exited === 0;
  } catch {
    return false;
  } finally {
    // Only now, since taskkill finds the descendants through their living parents.
    root.kill();
    killer?.kill();
    await killer?.release();
  }
}

export async function runOnWindows(job: Job, options: RunOptions, context: SpawnContext): Promise<Ending> {
  const command = prepare(job, context);
  if ("kind" in command) return command;
  // Git's sh must work out its own PWD: scripts expect one that starts with a slash.
  const { cwd, env: { PWD: _, ...env } } = placeOf(job, context);
  const stderr = new Tail();
  let child: Child;
  try {
    child = new Child(command.argv, {
      cwd,
      env: { ...env, ...command.variables },
      isVerbatim: command.isVerbatim,
      onStdout: options.onOutput,
      onStderr: stderr.push,
    });
  } catch (cause) {
    const message = `cannot start ${command.program}: ${messageOf(cause)}. Reinstall it, or correct bin.`;
    return { kind: "not_started", error: new HailError("could_not_run", message, { cause }), isProven: true };
  }
  try {
    sendInput(child, job, cwd, options);
    const hasExited = await settlesBefore(child.exited, options.signal);
    const isConfirmed = hasExited || await endTree(child, context);
    await settlesWithin(Promise.all([child.exited, child.drained]), LATE_OUTPUT_MS);
    return hasExited
      ? { kind: "exited", code: await child.exited, stderr: stderr.text }
      : { kind: "stopped", isConfirmed, stderr: stderr.text };
  } finally {
    await child.release();
  }
}
