import { footerSplitter } from "../agents/footer.ts";
import { openInTerminalError } from "../agents/open_in_terminal.ts";
import { failed, type Outcome } from "../agents/outcome.ts";
import type { Changes } from "../base/changes.ts";
import type { CheckReport } from "../base/check.ts";
import { asHailError } from "../base/errors.ts";
import type { Event } from "../base/event.ts";
import type { OutcomeName } from "../base/outcome.ts";
import type { Usage } from "../base/usage.ts";
import type { Services } from "../core/services.ts";
import type { PersonsTerminal } from "../decisions/call_prompts.ts";
import { callName, type DriftReport, endWithError, outcomeName } from "../store/calls.ts";
import type { KeptConversation } from "../store/conversations.ts";
import { masked } from "../store/messages.ts";
import { isHeldOpen } from "../store/open_conversations.ts";
import { dropPending, pendingPath } from "../store/pending.ts";
import { markWork } from "../store/process_locks.ts";
import { type Admission, wakeMirror } from "./admit.ts";
import { announce } from "./announce.ts";
import { permissionsOf } from "./call_permissions.ts";
import { EventLog, type EventLogHooks } from "./events/event_log.ts";
import { HostAway, isUnreached } from "./host_away.ts";
import { recordEnd, resultOf, tickHandler } from "./record_call.ts";
import { runAttempts } from "./run_attempts.ts";
import { changeWatchFor } from "./workspace/watch_for.ts";

export interface CallHooks extends Pick<EventLogHooks, "onStep"> {
  /** Aborting ends the agent. The reason, best a `HailError`, becomes the ask's outcome. */
  readonly signal: AbortSignal;
  /** For the agent's prompts, where the caller may be at a terminal. */
  readonly openTerminal?: () => Promise<PersonsTerminal>;
  readonly onText?: (text: string) => void;
  /** For a task. Over SSH its call is then kept on the host, and `signal` only makes this process let go of it. */
  readonly outlivesHail?: boolean;
  /** Whether a call whose host is out of reach before its start may throw `HostAway`, and stay open. */
  readonly mayAwaitHost?: (admission: Admission, brokeSetUp?: boolean) => boolean;
  /** Called before the end of a kept call that was answered without the steers that waited for it. */
  readonly onSteersLeft?: (askId: number, services: Services) => Promise<void>;
}

export interface FinishedCall {
  readonly outcome: Outcome;
  readonly outcomeName: OutcomeName;
  readonly warnings: readonly string[];
  readonly usage: Usage;
  readonly mission?: DriftReport;
  readonly changes?: Changes;
  readonly check?: CheckReport;
  readonly isRecorded: boolean;
}

/** Ends a call that never got its turn, and so has cost nothing. */
function endUnstarted(
  { askId, plan }: Admission,
  name: string,
  services: Services,
  why: unknown,
): FinishedCall {
  const error = asHailError(why);
  const end = endWithError(error, false);
  const isRecorded = recordEnd(askId, name, end, services);
  plan.assignment?.release();
  wakeMirror(services);
  const outcome = failed(error, "", end.outcome === "not_started");
  return { outcome, outcomeName: outcomeName(end.outcome), warnings: [], usage: {}, isRecorded };
}

/** Runs an admitted call, in the thread's own conversation if there is one, and records how it ended. */
export async function runCall(
  admission: Admission,
  services: Services,
  hooks: CallHooks,
): Promise<FinishedCall> {
  const journal = services.journal();
  const name = callName(journal, admission.askId)!;
  const unmark = markWork(journal.home, { holder: journal.locks.id, id: name });
  try {
    if (admission.isTakenOver) return await runAndRecord(admission, name, services, hooks);
    if (admission.awaitsTurn) {
      try {
        const { waitForTurn } = await import("./turns/wait_for_turn.ts");
        admission = await waitForTurn(admission, services, hooks.signal);
      } catch (error) {
        return endUnstarted(admission, name, services, error);
      }
    }
    const { agent, followUp } = admission.plan;
    // The person may have opened it since the call was planned.
    if (followUp?.resumed && isHeldOpen(journal, followUp.resumed.id)) {
      return endUnstarted(admission, name, services, openInTerminalError(agent));
    }
    if (admission.plan.settings.worktree) {
      const { enterWorktree } = await import("./workspace/worktree_life.ts");
      try {
        admission = await enterWorktree(admission, services, hooks.signal);
      } catch (error) {
        const { ScriptCutOff, ScriptNotStarted } = await import("./workspace/git_script.ts");
        const brokeSetUp = error instanceof ScriptCutOff;
        const isAway = brokeSetUp || (error instanceof ScriptNotStarted && error.kind === "temporary");
        if (isAway && hooks.mayAwaitHost?.(admission, brokeSetUp)) {
          throw new HostAway(admission, error, brokeSetUp);
        }
        return endUnstarted(admission, name, services, error);
      }
    }
    return await runAndRecord(admission, name, services, hooks);
  } finally {
    unmark();
    dropPending(journal, `${name}.stop`);
  }
}

async function runAndRecord(
  admission: Admission,
  name: string,
  given: Services,
  { signal: interrupt, openTerminal, onStep, onText, outlivesHail, mayAwaitHost, onSteersLeft }: CallHooks,
): Promise<FinishedCall> {
  const { askId, plan } = admission;
  const warnings: string[] = [];
  const warn = (warning: string): void => {
    warnings.push(warning);
    given.warn(warning);
  };
  const services = { inform: given.warn, ...given, warn };
  announce(plan, services);
  const { agent, assignment } = plan;
  const journal = services.journal();
  const ordered = new AbortController();
  const splitFooter = await footerSplitter(agent.footer);
  const kept = outlivesHail && agent.target.kind === "ssh"
    ? new (await import("./kept_call.ts")).KeptCall(
      admission,
      services,
      interrupt,
      ordered.signal,
      () => mayAwaitHost?.(admission) === true,
    )
    : undefined;
  const log = new EventLog(splitFooter, { onStep, stored: kept?.stored, onDue: () => onTick() });
  // Saved with the first events, so that work which a kill leaves in the journal can be carried on.
  let conversation: KeptConversation | undefined;
  const tick = tickHandler(admission, name, journal, { log, ordered, kept });
  // The failure of a try that is put off is no event of the call.
  let isPutOff = false;
  const onTick = (): void => isPutOff ? undefined : tick(conversation);
  const signal = kept ? ordered.signal : AbortSignal.any([interrupt, ordered.signal]);
  const findDrift = await assignment?.watch(askId, signal, plan.folder, kept);
  // The lease may have ended while the call was queued, or while the project was read.
  if (assignment || kept?.stored) onTick();
  const startedAt = kept?.earlierStart ?? performance.now();
  const permissions = permissionsOf(plan, services, openTerminal);
  const survey = await changeWatchFor(admission, outlivesHail === true, given);
  const addToLog = (event: Event): void => log.add(event);
  const { attempt, run } = await runAttempts(admission, services, {
    kept,
    permissions,
    survey,
    splitFooter,
    startedAt,
    signal,
    onText,
    addToLog,
    onConversation: (named) => conversation = named,
    onTick,
    stopFile: pendingPath(journal, `${name}.stop`),
  });
  if (
    agent.target.kind === "pinned" && !signal.aborted && isUnreached(run.outcome) && mayAwaitHost?.(admission)
  ) {
    isPutOff = true;
    throw new HostAway(admission, run.outcome.error);
  }
  const seconds = (performance.now() - (kept?.wasAway ? run.clockStartedAt : startedAt)) / 1000;
  // The second look can take a while, and the answer must outlive a kill during it.
  if ((findDrift || plan.settings.worktree) && run.outcome.kind === "answered") onTick();
  const mission = await findDrift?.();
  // After both looks at the files, so that what the check writes is not taken for the agent's work.
  const { outcome, check } = plan.settings.check === undefined
    ? { outcome: run.outcome }
    : await (await import("./check/check_call.ts"))
      .checkCall(plan.settings.check, admission, run, services, {
        kept,
        signal,
        onEvent: addToLog,
        onTick,
      });
  kept?.checkIsHeld();
  if (kept?.steerWarning && run.outcome.kind === "answered" && !signal.aborted) {
    await onSteersLeft?.(askId, services);
  }
  if (kept?.steerWarning) {
    warn(kept.steerWarning);
    await (await import("./steering/lost_steer.ts")).tellOfLostSteer(askId, services);
  }
  const ending = {
    changes: survey?.changes,
    isAnswered: run.outcome.kind === "answered",
    isStopped: signal.aborted,
  };
  const changes = plan.settings.worktree
    ? await (await import("./workspace/worktree_life.ts")).leaveWorktree(admission, ending, services)
    : ending.changes;
  const result = resultOf(admission, attempt, { ...run, outcome }, seconds + (check?.seconds ?? 0));
  const events = log.lastBatch(result.partialReply || result.text);
  const isRecorded = recordEnd(
    askId,
    name,
    { ...result, events, changes, patch: survey?.patch, check, warnings: warnings.map(masked) },
    services,
  );
  survey?.discard?.();
  assignment?.release();
  wakeMirror(services);
  const found = { warnings, usage: run.trace.usage, mission, changes, check };
  return { outcome, outcomeName: outcomeName(result.outcome), ...found, isRecorded };
}
