import { until } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { loadHumanSettings } from "../../config/human.ts";
import { PERSON } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import { recordWait } from "../../core/waiter.ts";
import { answer, NO, YES } from "../../decisions/answering.ts";
import { askForApproval } from "../../decisions/approvals/approval_question.ts";
import { phoneIsDue } from "../../decisions/follow_presence.ts";
import { markWaiting } from "../../runner/wait_marks.ts";
import {
  claimApproval,
  lookAtApproval,
  rejectApproval,
  releaseApproval,
  whyEnded,
} from "../../store/approvals.ts";
import { HAIL_ITSELF } from "../../store/audit.ts";
import { isOpen } from "../../store/decisions.ts";
import { masked } from "../../store/messages.ts";
import { SessionReplaced } from "../frozen_call.ts";
import { planAsk } from "../routes.ts";
import type { Prepared } from "./prepare.ts";
import { summaryWithoutFiles, wholeText } from "./preview.ts";

/** After this long, an approved request is taken from a process that waits for it but does not run it. */
const STALLED_MS = 5000;

/** A way to ask whoever sits at the caller's terminal or client. */
export interface AskHere {
  readonly via: string;
  /** How long until the phone is asked too, since nobody may be looking. While the person is away, it is at once. */
  readonly headStartMs: number;
  /** Resolves to undefined if no answer comes, at the latest when `signal` aborts. */
  readonly ask: (signal: AbortSignal) => Promise<boolean | undefined>;
}

export interface DecisionOptions {
  readonly signal: AbortSignal;
  readonly here?: AskHere;
  readonly onPhone?: () => void;
}

/** Records the person's yes or no, given by the way `via`. Too late or a second time, it does nothing. */
export async function decide(id: string, isYes: boolean, via: string, services: Services): Promise<void> {
  const { approveVia } = await loadHumanSettings(services.environment);
  const journal = services.journal();
  const objection = answer(journal, id, isYes ? YES : NO, { transport: via }, { approveVia });
  if (objection && lookAtApproval(journal, id).state === "awaiting") {
    throw new HailError("refused", objection);
  }
}

async function askOnPhone(prepared: Prepared, services: Services, options: DecisionOptions): Promise<void> {
  const { approval: { id, sender, expires, subject: { thread } }, preview: { title } } = prepared;
  const { signal, onPhone } = options;
  const journal = services.journal();
  // Of all the processes that wait for one approval, only its holder asks.
  await until(() => claimApproval(journal, id) || undefined, signal);
  if (signal.aborted || lookAtApproval(journal, id).state !== "awaiting") return;
  onPhone?.();
  const timeoutSeconds = Math.max(1, Math.ceil(expires - journal.clock.now()));
  const asker = sender === PERSON ? "hail" : sender;
  const [text, summary] = [wholeText(prepared), summaryWithoutFiles(prepared)];
  const question = { decision: id, title, text, summary, yes: "Approve", asker, thread, timeoutSeconds };
  await askForApproval(question, services, signal).catch((error) => {
    // An answer from elsewhere withdraws the question, which is no failure.
    if (lookAtApproval(journal, id).state === "awaiting") throw error;
  });
}

function nobodyAnswered(id: string, cause: unknown, whyNotHere: string, takesTerminal: boolean): HailError {
  const next = takesTerminal
    ? `\nUntil it expires, the person can run this in a terminal: hail approve ${id}`
    : "";
  const message = `approval ${id} was not given, so nothing ran: ${whyNotHere}${messageOf(cause)}${next}`;
  return new HailError("refused", message, { cause });
}

/** Asks in every way that is open. Throws, when all have ended, if none got an answer. */
async function askPerson(prepared: Prepared, services: Services, options: DecisionOptions): Promise<void> {
  const { id, state } = prepared.approval;
  if (state !== "awaiting") return;
  const { here, signal } = options;
  const settings = await loadHumanSettings(services.environment);
  const endedHere = new AbortController();
  const answeredHere = here?.ask(signal).then(async (isYes) => {
    if (isYes !== undefined) await decide(id, isYes, here.via, services);
    return isYes;
  }).finally(() => endedHere.abort());
  try {
    if (here) {
      const due = phoneIsDue(
        here.headStartMs,
        { ...services, settings },
        AbortSignal.any([signal, endedHere.signal]),
      );
      if (await Promise.race([answeredHere, due]) !== undefined) return;
    }
    await askOnPhone(prepared, services, options);
  } catch (cause) {
    if (await answeredHere !== undefined) return;
    const takesTerminal = settings.approveVia.includes("terminal");
    const elsewhere = takesTerminal && services.face === "cli"
      ? "this is not the person's terminal, and "
      : "";
    throw nobodyAnswered(id, cause, here ? "no answer came here, and " : elsewhere, takesTerminal);
  }
  await answeredHere;
}

/** True if this process is to run the approved call, and false if another has. */
async function awaitYes(prepared: Prepared, services: Services, options: DecisionOptions): Promise<boolean> {
  const { id, sender, subject: { thread } } = prepared.approval;
  const journal = services.journal();
  const over = new AbortController();
  const signal = AbortSignal.any([options.signal, over.signal]);
  const asking = askPerson(prepared, services, { ...options, signal }).catch((error) => over.abort(error));
  let awaitedAt = performance.now();
  const unmark = markWaiting(services.environment, { sender, thread });
  try {
    const approval = await until(() => {
      const approval = lookAtApproval(journal, id);
      if (approval.state === "awaiting") awaitedAt = performance.now();
      // Using an approval is a transaction of its own, so even two processes that try run the call once.
      const isMine = approval.state === "approved" &&
        (claimApproval(journal, id) || performance.now() - awaitedAt > STALLED_MS);
      return isMine || !isOpen(approval) ? approval : undefined;
    }, signal);
    options.signal.throwIfAborted();
    if (!approval) throw over.signal.reason;
    if (approval.state === "rejected" || approval.state === "expired") throw whyEnded(approval);
    return approval.state === "approved";
  } finally {
    unmark();
    over.abort(new HailError("other", "its asker no longer waits"));
    await asking;
  }
}

/**
 * Waits for the person's decision, and on a yes calls `run`, unless another process was waiting for it first and
 * has run it. Throws a refusal on a no, at the expiry, or with nobody to ask.
 */
export async function runIfApproved<T>(
  prepared: Prepared,
  services: Services,
  options: DecisionOptions,
  run: () => Promise<T>,
): Promise<T | undefined> {
  let problem: string | undefined;
  try {
    // Before any wait, so that a second request to this process finds the approval held.
    if (claimApproval(services.journal(), prepared.approval.id)) recordWait(prepared.approval.id, services);
    // Nobody should be asked for a yes that cannot be used.
    await planAsk(prepared.request, services);
    return await awaitYes(prepared, services, options) ? await run() : undefined;
  } catch (error) {
    problem = masked(messageOf(error));
    if (error instanceof SessionReplaced) {
      rejectApproval(services.journal(), prepared.approval.id, HAIL_ITSELF);
    }
    throw error;
  } finally {
    const release = (): void => releaseApproval(services.journal(), prepared.approval.id, problem);
    try {
      release();
    } catch {
      // A full disk must not take the place of the call's own result.
      services.journal().defer(release);
    }
  }
}
