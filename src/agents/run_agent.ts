import { settlesWithin } from "../base/async.ts";
import { asHailError, CutoffError, cutoffOf, type HailError } from "../base/errors.ts";
import type { Event } from "../base/event.ts";
import { duration } from "../base/text/times.ts";
import type { Conversation } from "../base/usage.ts";
import type { Agent } from "../config/agent.ts";
import type { Ending, Job, Keeping, Limits, RunOptions } from "../runner/job.ts";
import { launchRefusal } from "../runner/reports.ts";
import type { Runner } from "../runner/runner.ts";
import type { FooterSplitter } from "./footer.ts";
import { judgeRun, saysConversationIsGone, tooMuchOutput } from "./judge_run.ts";
import type { KeptRun } from "./kept_run.ts";
import { refusalAsOpen } from "./open_in_terminal.ts";
import { openReader } from "./open_reader.ts";
import { type CleanReading, failed, type Given, type Outcome } from "./outcome.ts";
import { OpenPrompts, type Permissions } from "./permissions.ts";
import type { Dialogue, Trace, Turn } from "./readers/reader.ts";
import { CLEAN_EXIT, ReplyInProgress } from "./reply_in_progress.ts";

/** How often a running call saves its progress and looks for an order to end. */
export const TICK_MS = 250;
/** After Ctrl-Z, an answer may be waiting to be read. It gets this long before the clock counts. */
const CATCH_UP_MS = 1000;

export interface Run {
  readonly outcome: Outcome;
  readonly trace: Trace;
  /** True where the conversation to resume was gone, and the program did nothing else. */
  readonly isConversationLost: boolean;
  /** The tools that were denied, without one whose prompt was still open when the run was stopped. */
  readonly denied: readonly string[];
  /** Those of the denied tools to which the person said no. */
  readonly declined: ReadonlySet<string>;
  /** Those whose prompt got no answer. */
  readonly unanswered: ReadonlySet<string>;
  /** True where the agent wrote more in one piece, before a tool call, than its reply holds. */
  readonly hasLongerEarlierText: boolean;
  /** `startedAt`, moved on by the time for which the timeout stood still. Another run of the call starts from it. */
  readonly clockStartedAt: number;
}

/** How long a report that a remote agent waits for the person holds, should the connection fall silent. */
const REMOTE_WAIT_MS = 5000;

/** Text before a tool call that is shorter than this only says what the agent is about to do. */
const NARRATION_UNITS = 300;

export interface RunAgentOptions extends Partial<Pick<Turn, "attachments" | "schema">> {
  readonly runner: Runner;
  readonly survey?: RunOptions["survey"];
  /** For a job that is to live on its machine. */
  readonly keeping?: Keeping;
  readonly given: Given;
  /** The ask of the call that this run is for. */
  readonly call?: number;
  /** True where the person sends the message, and not an agent. */
  readonly isPersons?: boolean;
  /** True where a busy live session is waited for, since its refusal would use up the person's yes. */
  readonly waitsForIdle?: boolean;
  readonly splitFooter: FooterSplitter;
  /** The conversation that the job resumes. */
  readonly resumed?: Conversation;
  /** The name that hail has given to the conversation that the job starts. */
  readonly newConversationId?: string;
  /** Absent in the read-only modes, where every request for permission is refused. */
  readonly permissions?: Permissions;
  /** When the timeout began, by `performance.now`. The timeout stands still while the person is being asked. */
  readonly startedAt: number;
  readonly signal: AbortSignal;
  /** Reply text as it arrives, cleaned. It may include talk before the answer, and the footer. */
  readonly onText?: (text: string) => void;
  /** Gets each event, unmasked. The last is the ending. */
  readonly onEvent: (event: Event, trace: Trace) => void;
  /** Called a few times a second. */
  readonly onTick: (trace: Trace) => void;
  /** Called with each tick, if the program can take a message while it works. */
  readonly offerSteering: (steer: (text: string, id: string) => Promise<boolean>) => void;
  /** For how many of the last `ms` the agent had a question of its own before the person. */
  readonly timeWaitingForPerson: (ms: number) => number;
  /** Told with each tick, and at the end, whether the agent waits for the person on another machine. */
  readonly noteRemoteWait: (isWaiting: boolean) => void;
  /** Exists once somebody has ordered the call to end. `onTick` then aborts `signal`. */
  readonly stopFile?: string;
}

function timedOut({ name }: Agent, { timeoutSeconds }: Job): HailError {
  const limit = timeoutSeconds < 120 ? `${timeoutSeconds} s` : duration(timeoutSeconds);
  const message = `${name} timed out after ${limit}. Allow more with --timeout.`;
  return new CutoffError("timed_out", "temporary", message);
}

/** A signal that follows `stop`, once a program in a dialogue has had the chance to stop its work itself. */
function afterCancel(stop: AbortSignal, dialogue: Dialogue | undefined): AbortSignal {
  if (!dialogue || stop.aborted) return stop;
  const cancelled = new AbortController();
  stop.addEventListener("abort", () => dialogue.cancel().finally(() => cancelled.abort()));
  return cancelled.signal;
}

/** For a live session nothing is started: the job's input is the prompt, and the daemon tells of its turn. */
async function runAtTarget(
  { live }: Agent,
  job: Job,
  { runner, call, isPersons = false, waitsForIdle }: RunAgentOptions,
  options: RunOptions,
  kept?: KeptRun,
): Promise<Ending> {
  if (!live || options.signal.aborted) return await runner.run(job, options, kept);
  const { runLiveTurn } = await import("../ipc/live_turn.ts");
  const prompt = { session: live.id, text: job.input, call, isPersons, waitsForIdle };
  return await runner.wakingAt(options.limits, () => runLiveTurn(prompt, options, runner));
}

/** Runs the job to its end, its timeout or `signal`, whose reason becomes the error. Does not throw. */
export async function runAgent(agent: Agent, job: Job, options: RunAgentOptions): Promise<Run> {
  const kept = options.keeping &&
    new (await import("./kept_run.ts")).KeptRun(options.keeping, options.signal, options.runner);
  const prompts = new OpenPrompts(kept ? kept.remembering(options.permissions) : options.permissions);
  const { attachments = [], schema, resumed } = options;
  const { permissions } = prompts;
  const turn = { prompt: job.input, attachments, schema, resumed, permissions, isLocal: !job.remote };
  const { reader, dialogue } = await openReader(agent, { ...turn, newId: kept?.newId });
  // A program reports the prompt that was open when it was stopped as denied, though nobody has refused it.
  let atStopInPrompt: Pick<Trace, "denied"> | undefined;
  const reply = new ReplyInProgress(reader, options.splitFooter, (event) => {
    if (!atStopInPrompt || event.kind !== "denial") options.onEvent(event, reader.trace);
  });
  const cutShort = new AbortController();
  const stop = AbortSignal.any([kept?.signal ?? options.signal, cutShort.signal]);
  kept?.follow(dialogue, stop);
  const steer = dialogue?.steer && (kept?.steer ?? ((text: string) => dialogue.steer!(text)));
  let deadline = options.startedAt + job.timeoutSeconds * 1000;
  let lastTick = performance.now();
  // Taken before the program is ended, because it may then report the interruption as its result.
  let wholeAtStop: CleanReading | undefined;
  stop.addEventListener("abort", () => {
    if (prompts.isWaiting) atStopInPrompt = { denied: reader.trace.denied };
    wholeAtStop = cutoffOf(stop.reason) === "timed_out" ? reply.atTimeLimit() : reply.whole();
  });

  const onOutput = (piece: string): void => {
    reply.push(piece, stop.aborted ? undefined : options.onText);
    if (reply.isOverLimit) cutShort.abort(tooMuchOutput(agent));
  };
  const onStart = dialogue?.begin.bind(dialogue);
  let isEnforced = false;
  const limits: Limits = {
    secondsLeft: () => (deadline - performance.now()) / 1000,
    stopFile: options.stopFile,
    onEnforced: () => isEnforced = true,
  };
  let waitsUntil = 0;
  const onWaiting = (isWaiting: boolean): void => {
    waitsUntil = isWaiting ? performance.now() + REMOTE_WAIT_MS : 0;
  };
  const runOptions = {
    signal: afterCancel(stop, dialogue),
    onOutput,
    onStart,
    onWaiting,
    limits,
    survey: options.survey,
  };
  let isReadingRecord = false;
  const conversationId = resumed?.id ?? options.newConversationId;
  const takeFarClock = (): void => {
    const seconds = kept?.streams.takeSecondsLeft();
    if (seconds !== undefined) deadline = performance.now() + seconds * 1000;
  };
  const running = runAtTarget(agent, job, options, runOptions, kept)
    .then(async (ending) => {
      takeFarClock();
      if (ending.kind === "stopped") kept?.look();
      if (!reader.record) return ending;
      isReadingRecord = true;
      const { readRecord } = await import("./record.ts");
      const context = {
        runner: options.runner,
        conversationId,
        startedAt: options.startedAt,
        stop,
        onRead: () => reply.push(""),
      };
      return await readRecord(agent, job, ending, reader.record, context);
    })
    .catch((error): Ending => ({ kind: "not_started", error: asHailError(error), isProven: false }));
  let caughtUpAt = 0;
  while (!await settlesWithin(running, TICK_MS) && !stop.aborted) {
    const elapsed = performance.now() - lastTick;
    lastTick += elapsed;
    if (kept?.isInTouch === false) {
      reply.excuseSilence();
      reply.catchUp();
      options.onTick(reader.trace);
      kept.look();
      continue;
    }
    takeFarClock();
    // Once for each deadline, so that a hail that is always slow still keeps it.
    if (elapsed > 2 * TICK_MS && caughtUpAt < deadline + CATCH_UP_MS) caughtUpAt = lastTick + CATCH_UP_MS;
    if (prompts.isWaiting || isReadingRecord) reply.excuseSilence();
    options.noteRemoteWait(lastTick < waitsUntil);
    if (steer && kept?.streams.isCurrent !== false) options.offerSteering(steer);
    deadline += prompts.isWaiting ? elapsed : options.timeWaitingForPerson(elapsed);
    if (lastTick > caughtUpAt && reply.isLingering()) cutShort.abort();
    else if (lastTick > caughtUpAt && lastTick > deadline) cutShort.abort(timedOut(agent, job));
    reply.catchUp();
    options.onTick(reader.trace);
    kept?.look();
  }
  options.noteRemoteWait(false);

  let ending = await running;
  if (isEnforced && ending.kind !== "not_started") {
    // An order to stop, if there is one, comes before the timeout.
    options.onTick(reader.trace);
    kept?.look();
    cutShort.abort(timedOut(agent, job));
    ending = { isConfirmed: false, ...ending, kind: "stopped" };
  }
  // A program that was asked to stop may exit before it is ended.
  if (dialogue && stop.aborted && ending.kind === "exited") {
    ending = { ...ending, kind: "stopped", isConfirmed: true };
  }
  const whole = (): CleanReading | undefined => stop.aborted ? wholeAtStop : reply.whole();
  const reading = ending.kind === "exited" ? reply.finish(ending) : whole();
  // After `finish`, because a last line without its newline can still be a prompt.
  await prompts.withdraw();
  const mayBeRefused = resumed && !reader.trace.hasWorked &&
    (!reading?.text || reading.failure !== undefined);
  const asOpen = mayBeRefused && ending.kind !== "not_started" &&
    refusalAsOpen(agent, `${reading?.text.slice(0, 1000)}\n${ending.stderr}`);
  const outcome = asOpen
    ? failed(asOpen, "", true)
    : judgeRun(agent, ending, reply, reading, stop, options.given);
  // A program that hail has ended may still have named a denial or its conversation on stderr.
  if (ending.kind === "stopped") reader.finish({ ...CLEAN_EXIT, stderr: ending.stderr });
  reply.catchUp();
  const problem = outcome.kind === "answered" ? outcome.problem : outcome.error.message;
  const answer = outcome.kind === "answered" ? outcome.reply : "";
  options.onEvent({ kind: "ending", isOk: problem === undefined, text: problem ?? answer }, reader.trace);
  const isConversationLost = options.resumed !== undefined && !asOpen && reading !== undefined &&
    (reader.trace.isConversationLost === true ||
      (ending.kind === "exited" && saysConversationIsGone(agent, reading, ending)));
  const isRefused = reading?.refusal ?? (ending.kind === "exited" && launchRefusal(ending));
  const hasLongerEarlierText = reply.longestEarlierText > Math.max(answer.length, NARRATION_UNITS);
  return {
    outcome,
    // A program that refuses an attachment or an open conversation may have named a conversation, but has not begun.
    trace: asOpen || (isRefused && !reader.trace.hasWorked) ? { usage: {} } : reader.trace,
    isConversationLost,
    denied: (atStopInPrompt ?? reader.trace).denied ?? [],
    declined: prompts.declined,
    unanswered: prompts.unanswered,
    hasLongerEarlierText,
    clockStartedAt: deadline - job.timeoutSeconds * 1000,
  };
}
