import type { Agent } from "../config/agent.ts";
import { asHailError, HailError } from "../errors.ts";
import type { Ending, Job } from "../runner/job.ts";
import type { Runner } from "../runner/runner.ts";
import { settlesWithin } from "../runner/waiting.ts";
import { footerSplitter } from "./footer.ts";
import { type CleanReading, failed, judgeDisconnect, judgeExit, judgeStop, type Outcome } from "./outcome.ts";
import { readerFor } from "./reader_for.ts";
import { CLEAN_EXIT, ReplyInProgress } from "./reply_in_progress.ts";

const TICK_MS = 250;

interface RunAgentOptions {
  readonly runner: Runner;
  readonly signal: AbortSignal;
  /** Reply text as it arrives, cleaned. It may include talk before the answer, and the footer. */
  readonly onText?: (text: string) => void;
  /** Called a few times a second. `partial` is the reply so far, if it has grown since the last call. */
  readonly onTick: (partial: string | undefined) => void;
}

function timedOut({ name }: Agent, { timeoutSeconds }: Job): HailError {
  return new HailError(
    "temporary",
    `${name} timed out after ${timeoutSeconds} s. Allow more with --timeout.`,
  );
}

function tooMuchOutput({ name }: Agent): HailError {
  const next = "Have it write large results to a file.";
  return new HailError("could_not_run", `${name} was stopped because it printed more than 8 MiB. ${next}`);
}

/** Calls `onTick` a few times a second, until `work` settles or `signal` aborts. */
async function tickDuring(work: Promise<unknown>, signal: AbortSignal, onTick: () => void): Promise<void> {
  let wasHeldUp = false;
  while (true) {
    const start = performance.now();
    if (await settlesWithin(work, TICK_MS) || signal.aborted) return;
    // After Ctrl-Z or a busy journal, an answer may be waiting to be read. It gets one tick before the clock counts.
    wasHeldUp = !wasHeldUp && performance.now() - start > 2 * TICK_MS;
    if (!wasHeldUp) onTick();
  }
}

/** Runs the job to its end, its timeout or `signal`, whose reason becomes the error. Does not throw. */
export async function runAgent(agent: Agent, job: Job, options: RunAgentOptions): Promise<Outcome> {
  const reply = new ReplyInProgress(readerFor(agent.parser), await footerSplitter(agent.footer));
  const cutShort = new AbortController();
  const stop = AbortSignal.any([options.signal, cutShort.signal]);
  const deadline = performance.now() + job.timeoutSeconds * 1000;
  // Taken before the program is ended, because it may then report the interruption as its result.
  let wholeAtStop: CleanReading | undefined;
  stop.addEventListener("abort", () => wholeAtStop = reply.whole());

  const onOutput = (piece: string): void => {
    reply.push(piece, stop.aborted ? undefined : options.onText);
    if (reply.isOverLimit) cutShort.abort(tooMuchOutput(agent));
  };
  const couldNotStart = (error: unknown): Ending => ({
    kind: "not_started",
    error: asHailError(error),
    isProven: false,
  });
  const running = options.runner.run(job, { signal: stop, onOutput }).catch(couldNotStart);
  await tickDuring(running, stop, () => {
    if (reply.isLingering()) cutShort.abort();
    else if (performance.now() > deadline) cutShort.abort(timedOut(agent, job));
    options.onTick(reply.newExcerpt());
  });

  const ending = await running;
  if (ending.kind === "not_started") return failed(ending.error, "", ending.isProven);
  if (reply.isOverLimit) {
    const isConfirmed = ending.kind !== "stopped" || ending.isConfirmed;
    return judgeStop(agent, tooMuchOutput(agent), reply.excerpt(), {
      ...ending,
      kind: "stopped",
      isConfirmed,
    });
  }
  if (ending.kind === "exited") return judgeExit(agent, reply.finish(ending), ending);
  // An answer that came whole counts, whatever happened to the program afterwards.
  const whole = stop.aborted ? wholeAtStop : reply.whole();
  if (whole) return judgeExit(agent, whole, CLEAN_EXIT);
  if (ending.kind === "disconnected") return judgeDisconnect(agent, reply.partial(), ending.stderr);
  return judgeStop(agent, asHailError(stop.reason), reply.partial(), ending);
}
