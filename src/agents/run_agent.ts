import type { Agent } from "../config/agent.ts";
import { asHailError, HailError } from "../errors.ts";
import type { Ending, Job } from "../runner/job.ts";
import type { Runner } from "../runner/runner.ts";
import { settlesWithin } from "../runner/waiting.ts";
import { plainText, PlainTextStream } from "../text/plain_text.ts";
import { footerSplitter } from "./footer.ts";
import { failed, judgeDisconnect, judgeExit, judgeStop, type Outcome } from "./outcome.ts";
import { readerFor } from "./reader_for.ts";
import type { Reading } from "./readers/reader.ts";

const TICK_MS = 250;
/** How long a program may stay after its final result. */
const LINGER_MS = 2000;
/** What is kept of a reply that is not whole yet, or that never ends. */
const EXCERPT_UNITS = 256 * 1024;
const CLEAN_EXIT = { kind: "exited", code: 0, stderr: "" } as const;

export interface Listeners {
  /** Reply text as it arrives, cleaned. It may include talk before the answer, and the footer. */
  readonly onText?: (text: string) => void;
  /** Called a few times a second. `partial` is the reply so far, if it has grown since the last call. */
  readonly onTick?: (partial: string | undefined) => void;
}

/** The first of several lines keeps its indentation, which code and tables need. */
function trimReply(text: string): string {
  const trimmed = text.trim();
  if (!trimmed.includes("\n")) return trimmed;
  return text.slice(text.lastIndexOf("\n", text.length - text.trimStart().length) + 1).trimEnd();
}

function timedOut(agent: Agent, { timeoutSeconds }: Job): HailError {
  return new HailError(
    "temporary",
    `${agent.name} timed out after ${timeoutSeconds} s. Allow more with --timeout.`,
  );
}

function tooMuchOutput(agent: Agent): HailError {
  const message =
    `${agent.name} was stopped because it printed more than 8 MiB. Have it write large results to a file.`;
  return new HailError("could_not_run", message);
}

/** Runs the job to its end, its timeout or `signal`, whose reason becomes the error. Does not throw. */
export async function runAgent(
  agent: Agent,
  job: Job,
  { runner, signal, onText, onTick }: Listeners & { runner: Runner; signal: AbortSignal },
): Promise<Outcome> {
  const reader = readerFor(agent.parser);
  const splitFooter = await footerSplitter(agent.footer);
  const clean = (text: string): ReturnType<typeof splitFooter> => splitFooter(trimReply(plainText(text)));
  const excerptSoFar = (): string => clean(reader.partial().slice(0, EXCERPT_UNITS)).body;
  const live = new PlainTextStream();
  const cutShort = new AbortController();
  const stop = AbortSignal.any([signal, cutShort.signal]);
  const deadline = performance.now() + job.timeoutSeconds * 1000;
  let lastOutputAt = performance.now();
  let lastPartial = "";
  let hasNewOutput = false;
  let mayBeComplete = false;
  // Taken before the program is ended, because it may then report the interruption as its result.
  let wholeAtStop: Reading | undefined;
  const wholeReading = (): Reading | undefined => reader.isComplete() ? reader.finish(CLEAN_EXIT) : undefined;
  stop.addEventListener("abort", () => wholeAtStop = wholeReading());

  const running = runner.run(job, {
    signal: stop,
    onOutput(piece) {
      const text = reader.push(piece);
      lastOutputAt = performance.now();
      hasNewOutput = mayBeComplete = true;
      if (reader.isOverLimit) cutShort.abort(tooMuchOutput(agent));
      if (text !== "" && !stop.aborted) onText?.(live.push(text));
    },
  }).catch((
    error: unknown,
  ) => ({ kind: "not_started", error: asHailError(error), isProven: false } as const));

  for (
    let lastTickAt = lastOutputAt, wasHeldUp = false;
    !await settlesWithin(running, TICK_MS) && !stop.aborted;
  ) {
    // After Ctrl-Z or a busy journal, an answer may be waiting to be read. It gets one tick before the clock counts.
    wasHeldUp = !wasHeldUp && performance.now() - lastTickAt > 2 * TICK_MS;
    lastTickAt = performance.now();
    if (wasHeldUp) continue;
    const isLate = performance.now() > deadline;
    if (isLate || (mayBeComplete && performance.now() - lastOutputAt > LINGER_MS)) {
      mayBeComplete = false;
      if (reader.isComplete()) cutShort.abort();
      else if (isLate) cutShort.abort(timedOut(agent, job));
    }
    const partial = hasNewOutput ? excerptSoFar() : lastPartial;
    onTick?.(partial === lastPartial ? undefined : partial);
    lastPartial = partial;
    hasNewOutput = false;
  }

  const ending = await running;
  if (ending.kind === "not_started") return failed(ending.error, "", ending.isProven);
  const { stderr } = ending;
  if (reader.isOverLimit) {
    const isConfirmed = ending.kind !== "stopped" || ending.isConfirmed;
    return judgeStop(agent, tooMuchOutput(agent), excerptSoFar(), { kind: "stopped", isConfirmed, stderr });
  }
  const judge = (reading: Reading, exit: Ending & { kind: "exited" }): Outcome => {
    const { body, footer } = clean(reading.text);
    return judgeExit(agent, { ...reading, text: body, footer }, exit);
  };
  if (ending.kind === "exited") return judge(reader.finish(ending), ending);
  // An answer that came whole counts, whatever happened to the program afterwards.
  const whole = stop.aborted ? wholeAtStop : wholeReading();
  if (whole) return judge(whole, CLEAN_EXIT);
  const partial = clean(reader.partial()).body;
  if (ending.kind === "disconnected") return judgeDisconnect(agent, partial, stderr);
  return judgeStop(agent, asHailError(stop.reason), partial, ending);
}
