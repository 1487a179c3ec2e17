import { footerSplitter } from "../agents/footer.ts";
import { isConversationId, withBudget } from "../agents/job_for.ts";
import { openInTerminalError } from "../agents/open_in_terminal.ts";
import { failed, type Outcome } from "../agents/outcome.ts";
import { type Run, runAgent } from "../agents/run_agent.ts";
import type { Changes } from "../base/changes.ts";
import type { CheckReport } from "../base/check.ts";
import { asHailError, messageOf } from "../base/errors.ts";
import type { OutcomeName } from "../base/outcome.ts";
import type { Event } from "../base/event.ts";
import { addUsage, type Usage } from "../base/usage.ts";
import type { Agent } from "../config/agent.ts";
import type { Services } from "../core/services.ts";
import type { PersonsTerminal } from "../decisions/call_prompts.ts";
import {
  callName,
  type CallResult,
  type DriftReport,
  endCall,
  endWithError,
  endWithReply,
  orderToEnd,
  outcomeName,
} from "../store/calls.ts";
import { dropConversation, keepConversation, type KeptConversation } from "../store/conversations.ts";
import { appendCallEvents } from "../store/events.ts";
import { DisplacedJournal, isBusy } from "../store/faults.ts";
import { BRIEF_WAIT_MS, type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import { masked } from "../store/messages.ts";
import { isHeldOpen } from "../store/open_conversations.ts";
import { dropPending, keepPending, pendingPath } from "../store/pending.ts";
import { markWork } from "../store/process_locks.ts";
import { type Admission, wakeMirror } from "./admit.ts";
import { announce, warnOfLeftOut } from "./announce.ts";
import { judgeDenials, permissionsOf, remoteWaitRecorder, timeWaitingForPerson } from "./call_permissions.ts";
import { remainingBudget } from "./daily_caps.ts";
import { EventLog, type EventLogHooks } from "./event_log.ts";
import type { Attempt, Plan } from "./plan.ts";
import { SteerDelivery } from "./steer_delivery.ts";
import { waitForTurn } from "./turns.ts";
import { changeWatchFor } from "./workspace/watch_for.ts";

export interface CallHooks extends Pick<EventLogHooks, "onStep"> {
  /** Aborting ends the agent. The reason, best a `HailError`, becomes the ask's outcome. */
  readonly signal: AbortSignal;
  /** For the agent's prompts, where the caller may be at a terminal. */
  readonly openTerminal?: () => Promise<PersonsTerminal>;
  readonly onText?: (text: string) => void;
  /** For a task. Over SSH its call is then kept on the host, and `signal` only makes this process let go of it. */
  readonly outlivesHail?: boolean;
}

/** Whether a program that cannot say that a conversation is lost has started an empty one in its place. */
function wasReplaced({ preset }: Agent, { resumed }: Attempt, { trace: { conversationId } }: Run): boolean {
  return preset.session.lost === undefined && resumed !== undefined &&
    (conversationId ?? resumed.id) !== resumed.id;
}

/** The conversation as the program has named it, with this call as its last. */
function namedConversation(
  { askId, plan }: Admission,
  { resumed }: Attempt,
  id: string | undefined,
  usage: Usage,
): KeptConversation | undefined {
  if (!isConversationId(id)) return undefined;
  return { id, ask: askId, seen: plan.lastMessage, spent: addUsage(resumed?.spent ?? {}, usage) };
}

/** The conversation that the thread's next call may resume. */
function conversationAfter(admission: Admission, attempt: Attempt, run: Run): KeptConversation | undefined {
  const { resumed, newConversationId } = attempt;
  const { outcome, trace: { conversationId, usage, hasWorked } } = run;
  if (wasReplaced(admission.plan.agent, attempt, run)) return undefined;
  if (outcome.kind === "answered" && (outcome.problem === undefined || outcome.shortfall)) {
    return namedConversation(admission, attempt, conversationId ?? resumed?.id ?? newConversationId, usage);
  }
  // A timeout, a limit or a stop says nothing against a conversation. One that fails before any work may be the cause, as
  // when it has grown too long, and would then fail every follow-up.
  const isSound = hasWorked ||
    (outcome.kind === "failed" && ["temporary", "interrupted", "refused"].includes(outcome.error.kind));
  return isSound ? namedConversation(admission, attempt, conversationId, usage) ?? resumed : undefined;
}

function resultOf(admission: Admission, attempt: Attempt, run: Run, seconds: number): CallResult {
  const { outcome, trace: { usage, conversationId } } = run;
  const end = outcome.kind === "answered"
    ? endWithReply(outcome.reply, outcome.problem, outcome.shortfall)
    : endWithError(outcome.error, !outcome.didNoWork || conversationId !== undefined, outcome.partial);
  const session = conversationAfter(admission, attempt, run);
  return { ...end, used: { ...usage, seconds }, sessionKey: admission.plan.conversationKey, session };
}

/** A copy that was written over the journal in place may have another call under this one's number. */
function checkOwnCall(journal: Journal, askId: number, name: string): void {
  if (callName(journal, askId) !== name) throw new DisplacedJournal(`${journal.home}/hail.db`);
}

/** False if the journal could not take it, and may never. */
function record(askId: number, name: string, result: CallResult, services: Services): boolean {
  const journal = services.journal();
  const write = (): void => {
    checkOwnCall(journal, askId, name);
    endCall(journal, askId, result);
  };
  try {
    journal.waitingAtMost(SHORT_WAIT_MS, write);
    return true;
  } catch (error) {
    const isKept = keepPending(journal, `${name}.outcome`, result);
    journal.defer(() => {
      write();
      dropPending(journal, `${name}.outcome`);
    });
    if (isKept && isBusy(error)) return true;
    // The work is done and paid for, so the caller gets it even if the journal does not.
    services.warn(`the outcome was not recorded: ${messageOf(error)}`);
    return false;
  }
}

function firstAttempt({ conversationKey, followUp, fresh }: Plan, { journal }: Services): Attempt {
  try {
    if (!conversationKey || !followUp?.resumed) return fresh;
    return dropConversation(journal(), conversationKey, followUp.resumed.ask) ? followUp : fresh;
  } catch {
    // The ask is already recorded, and needs nothing from a journal that is busy.
    return fresh;
  }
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
  const isRecorded = record(askId, name, end, services);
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
  { signal: interrupt, openTerminal, onStep, onText, outlivesHail }: CallHooks,
): Promise<FinishedCall> {
  const { askId, plan } = admission;
  const warnings: string[] = [];
  const warn = (warning: string): void => {
    warnings.push(warning);
    given.warn(warning);
  };
  const services = { inform: given.warn, ...given, warn };
  announce(plan, services);
  const { agent, fresh, assignment, conversationKey } = plan;
  const journal = services.journal();
  const ordered = new AbortController();
  let keptId: string | undefined;
  const splitFooter = await footerSplitter(agent.footer);
  const kept = outlivesHail && agent.target.kind === "ssh"
    ? new (await import("./kept_call.ts")).KeptCall(admission, services, interrupt, ordered.signal)
    : undefined;
  const log = new EventLog(splitFooter, { onStep, stored: kept?.stored, onDue: () => onTick() });
  const onTick = (conversation?: KeptConversation): void => {
    if (kept?.hasLeft) return;
    try {
      const order = orderToEnd(journal, askId, name) ?? assignment?.orderToEnd();
      if (order) ordered.abort(order);
      checkOwnCall(journal, askId, name);
      const isNamedAnew = conversationKey && conversation && conversation.id !== keptId;
      log.save((events) => {
        if (events.length === 0 && !isNamedAnew) return;
        journal.waitingAtMost(BRIEF_WAIT_MS, () =>
          journal.transaction(() => {
            appendCallEvents(journal, askId, events);
            if (isNamedAnew) keepConversation(journal, conversationKey, conversation);
          }));
      });
      keptId = conversation?.id ?? keptId;
    } catch {
      // The next tick tries again, and recording the outcome reports a lasting fault.
    }
  };
  const signal = kept ? ordered.signal : AbortSignal.any([interrupt, ordered.signal]);
  // What the project was like before is lost with the first holder, so its check stays recorded as not made.
  const findDrift = kept?.stored ? undefined : await assignment?.watch(askId, signal, plan.folder);
  // The lease may have ended while the call was queued, or while the project was read.
  if (assignment || kept?.stored) onTick();
  const startedAt = kept?.earlierStart ?? performance.now();
  const permissions = permissionsOf(plan, services, openTerminal);
  const survey = await changeWatchFor(plan);
  const { schema } = plan.request;
  const addToLog = (event: Event): void => log.add(event);
  const structured = schema &&
    new (await import("./schema/structured_reply.ts")).StructuredReply(plan, schema, services, addToLog);
  const onEvent = structured ? (event: Event): void => structured.add(event) : addToLog;
  const steers = new SteerDelivery(journal, askId, (event) => {
    kept?.stored?.forgetPrompts();
    onEvent(event);
  }, onTick);
  const settled = (attempt: Attempt): Attempt => kept?.nextAttempt(attempt) ?? attempt;
  const tryOnce = async (attempt: Attempt, earlier?: Run): Promise<Run> => {
    warnOfLeftOut(agent, attempt, services);
    const job = withBudget(agent, attempt.job, remainingBudget(journal, agent), earlier?.trace.usage.cost);
    const run = await runAgent(agent, job, {
      keeping: kept?.keeping,
      attachments: attempt.attachments,
      schema,
      runner: services.runner,
      survey,
      given: { slashCommand: plan.slashCommand, extraArguments: plan.settings.extraArguments },
      splitFooter,
      resumed: attempt.resumed,
      newConversationId: attempt.newConversationId,
      startedAt: earlier?.clockStartedAt ?? startedAt,
      signal,
      onText,
      onEvent,
      onTick: ({ conversationId }) => onTick(namedConversation(admission, attempt, conversationId, {})),
      offerSteering: (steer) => steers.deliverNext(steer),
      timeWaitingForPerson(ms) {
        try {
          return timeWaitingForPerson(journal, plan, ms);
        } catch {
          // Without the journal, the deadline holds.
          return 0;
        }
      },
      noteRemoteWait: remoteWaitRecorder(askId, plan, services),
      stopFile: pendingPath(journal, `${name}.stop`),
      permissions: attempt.isReadOnly ? undefined : permissions,
    });
    kept?.checkIsHeld();
    return run;
  };

  let attempt = settled(kept?.stored ? fresh : firstAttempt(plan, services));
  let run = await tryOnce(attempt);
  if (run.isConversationLost) {
    onEvent({ kind: "text", text: "", at: 0 });
    run = await tryOnce(attempt = settled(fresh));
  }
  if (run.outcome.kind === "answered" && wasReplaced(agent, attempt, run)) {
    services.warn(
      `${agent.name} had lost its session, so it answered without the thread's history. The next call sends it.`,
    );
  }
  if (
    agent.maxCostPerDay !== undefined && run.trace.usage.cost === undefined &&
    run.outcome.kind === "answered" && !run.outcome.problem
  ) {
    services.warn(`${agent.name} reported no cost, so max_cost_per_day will refuse its next asks.`);
  }
  run = { ...run, outcome: judgeDenials(plan, run, services) };
  if (run.trace.warning) warn(`${agent.name} ${run.trace.warning}.`);
  if (structured) {
    const conversation = conversationKey && conversationAfter(admission, attempt, run);
    run = await structured.settle(run, conversation, async (correction, earlier) => {
      const again = await tryOnce(settled(correction), earlier);
      return {
        ...again,
        isConversationLost: again.isConversationLost || wasReplaced(agent, correction, again),
      };
    });
  }
  await steers.finish();
  const steerWarning = kept?.steerWarning;
  if (steerWarning) warn(steerWarning);
  if (run.outcome.kind === "answered" && run.hasLongerEarlierText) {
    warn(
      `${agent.name} wrote more before its last message. Read it with: hail thread ${plan.origin.thread} --steps`,
    );
  }
  const seconds = (performance.now() - (kept?.wasAway ? run.clockStartedAt : startedAt)) / 1000;
  // The second look can take a while, and the answer must outlive a kill during it.
  if ((findDrift || plan.settings.worktree) && run.outcome.kind === "answered") onTick();
  const mission = await findDrift?.();
  // After both looks at the files, so that what the check writes is not taken for the agent's work.
  const { outcome, check } = plan.settings.check === undefined
    ? { outcome: run.outcome }
    : await (await import("./check/check_call.ts"))
      .checkCall(plan.settings.check, admission, run.outcome, services, {
        kept,
        signal,
        onEvent: addToLog,
        onTick,
      });
  kept?.checkIsHeld();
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
  const isRecorded = record(
    askId,
    name,
    { ...result, events, changes, check, warnings: warnings.map(masked) },
    services,
  );
  assignment?.release();
  wakeMirror(services);
  const found = { warnings, usage: run.trace.usage, mission, changes, check };
  return { outcome, outcomeName: outcomeName(result.outcome), ...found, isRecorded };
}
