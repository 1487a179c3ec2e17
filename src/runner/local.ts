import { settlesBefore, settlesWithin } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { absolutePath, findProgram, searchPath } from "../config/environment.ts";
import { Child, type ChildOptions, Tail, trySignal } from "./child.ts";
import diagnoseScript from "./diagnose.sh" with { type: "text" };
import type { Ending, Job, ProgramCheck, RunOptions } from "./job.ts";
import { limitTagWords } from "./limit_tag.ts";
import { endFamilyCommand, runScript, withFamilyScript } from "./local_shell.ts";
import { asProgramCheck, newMark, reportFunction, reportSplitter } from "./reports.ts";
import { RUN_TAGS, type SpawnContext } from "./spawn_context.ts";

export const LATE_OUTPUT_MS = 500;
export const NOT_FOUND = 127;
const NOT_EXECUTABLE = 126;

async function diagnose(job: Job, options: ChildOptions): Promise<ProgramCheck | undefined> {
  const mark = newMark();
  let check: ProgramCheck | undefined;
  const onStdout = reportSplitter(mark, () => {}, (report) => check = asProgramCheck(report));
  const script = `${reportFunction(mark)}\n${diagnoseScript}\ndiagnose ${job.programWord}\n`;
  await runScript(script, { ...options, onStdout });
  return check;
}

export function placeOf(job: Job, context: SpawnContext): { env: Record<string, string>; cwd: string } {
  const { environment, env } = context;
  const cwd = job.cwd === undefined ? environment.cwd : absolutePath(job.cwd, environment);
  const PATH = searchPath(job.path, { ...environment, variables: env });
  return { cwd, env: { ...env, ...job.variables, PATH, ...(job.cwd !== undefined && { PWD: cwd }) } };
}

export function missingFolder(cwd: string): Ending | undefined {
  if (statOrNothing(cwd)?.isDirectory) return undefined;
  const error = new HailError("could_not_run", `there is no folder ${cwd} to run in. Correct cwd.`);
  return { kind: "not_started", error, isProven: true };
}

export function sendInput(child: Child, job: Job, cwd: string, { onStart }: RunOptions): void {
  if (onStart) return onStart({ cwd, send: (line) => child.send(`${line}\n`), end: () => child.endInput() });
  child.endInput(job.input);
}

async function supervise(
  child: Child,
  signal: AbortSignal,
  wasEnforced: () => Promise<boolean>,
  endFamily: (reach: "group" | "all") => Promise<boolean>,
): Promise<number | { isConfirmed: boolean }> {
  if (!await settlesBefore(child.exited, signal) || await wasEnforced()) {
    const isConfirmed = await endFamily("all");
    // For a machine where not even the script could be started.
    trySignal(-child.pid, "SIGKILL");
    await settlesWithin(Promise.all([child.exited, child.drained]), LATE_OUTPUT_MS);
    return { isConfirmed };
  }
  // A service that the agent detached on purpose is left alone, unless something still holds the output.
  if (!await settlesWithin(child.drained, LATE_OUTPUT_MS)) {
    await endFamily("all");
    await settlesWithin(child.drained, LATE_OUTPUT_MS);
  } else if (trySignal(-child.pid, 0)) await endFamily("group");
  return child.exited;
}

export async function runLocally(job: Job, options: RunOptions, context: SpawnContext): Promise<Ending> {
  const place = placeOf(job, context);
  const folderProblem = missingFolder(place.cwd);
  if (folderProblem) return folderProblem;
  const [name, ...args] = job.argv;
  const program = findProgram(name, { variables: place.env, cwd: place.cwd });
  if (!program) return { kind: "exited", code: NOT_FOUND, stderr: "", check: await diagnose(job, place) };

  const needsLauncher = job.script || job.wrapper || job.sandbox;
  const launcher = needsLauncher ? (await import("./launch.ts")).launcherOf(job) : [];
  const tag = randomHex(16);
  const env = { ...place.env, [RUN_TAGS]: `${place.env[RUN_TAGS] ?? ""} ${tag}`.trim() };
  const stderr = new Tail();
  let child: Child | undefined;
  let isEnforced = false;
  const limits = options.limits && { ...options.limits, onEnforced: () => isEnforced = true };
  // Armed before the start, so that there is no moment in which hail's death or silence would go unnoticed.
  await context.watchdog.arm(tag, endFamilyCommand(undefined, tag, job.spare), { limits });
  try {
    try {
      const tagging = limitTagWords(tag, Boolean(place.env[RUN_TAGS]), env);
      const words = [...tagging, ...launcher, program, ...args] as [string, ...string[]];
      child = new Child(words, { ...place, env, onStdout: options.onOutput, onStderr: stderr.push });
    } catch (error) {
      const check = await diagnose(job, place);
      return { kind: "exited", code: NOT_EXECUTABLE, stderr: messageOf(error), check };
    }
    const { pid } = child;
    await context.watchdog.arm(tag, endFamilyCommand(pid, tag, job.spare), { root: pid, limits });
    sendInput(child, job, place.cwd, options);

    const wasEnforced = (): Promise<boolean> => context.watchdog.catchUp().then(() => isEnforced);
    const code = await supervise(child, options.signal, wasEnforced, async (reach) => {
      await context.watchdog.catchUp();
      const command = endFamilyCommand(pid, reach === "all" ? tag : "", job.spare);
      const groups = reach === "all" ? context.watchdog.groupsOf(tag) : "";
      return runScript(withFamilyScript(command), { env: { ...context.env, groups }, cwd: "/" });
    });
    if (isEnforced) options.limits?.onEnforced();
    if (typeof code !== "number") return { kind: "stopped", ...code, stderr: stderr.text };
    const check = code === NOT_FOUND || code === NOT_EXECUTABLE ? await diagnose(job, place) : undefined;
    return { kind: "exited", code, stderr: stderr.text, check };
  } finally {
    await child?.release();
    await context.watchdog.disarm(tag);
  }
}
