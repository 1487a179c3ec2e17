import type { Actor } from "../calls/audit.ts";
import type { Services } from "../calls/services.ts";
import { loadHumanSettings } from "../config/human.ts";
import { PERSON } from "../config/names.ts";
import { HailError, messageOf } from "../errors.ts";
import { type Journal, now } from "../journal/journal.ts";
import { masked } from "../journal/messages.ts";
import { pause, pollFor } from "../runner/waiting.ts";
import { askForApproval } from "./approval_question.ts";
import type { Prepared } from "./prepare.ts";
import { wholeText } from "./preview.ts";
import {
  claimApproval,
  isOpen,
  lookAtApproval,
  recordApproval,
  rejectApproval,
  releaseApproval,
  whyEnded,
} from "./records.ts";

/** A script has a terminal too, and nobody may be looking at it. */
const TERMINAL_FIRST_MS = 15_000;

export interface DecisionOptions {
  readonly signal: AbortSignal;
  /** Asks on the caller's terminal. Resolves to undefined if no answer came before its signal aborted. */
  readonly atTerminal?: (signal: AbortSignal) => Promise<boolean | undefined>;
  readonly onPhone?: () => void;
}

export function decide(journal: Journal, id: string, isApproved: boolean, by: Actor): void {
  if (isApproved) recordApproval(journal, id, by);
  else rejectApproval(journal, id, by);
}

async function askOnPhone(prepared: Prepared, services: Services, options: DecisionOptions): Promise<void> {
  const { approval: { id, sender, expires, subject: { thread } }, preview: { title } } = prepared;
  const { signal, onPhone } = options;
  const journal = services.journal();
  // Of all who wait for one approval, only the one who would run it asks.
  await pollFor(() => claimApproval(journal, id) || undefined, signal);
  if (signal.aborted || lookAtApproval(journal, id).status !== "awaiting") return;
  onPhone?.();
  const timeoutSeconds = Math.max(1, Math.ceil(expires - now()));
  const asker = sender === PERSON ? "hail" : sender;
  const question = { title, text: wholeText(prepared), yes: "Approve", asker, thread, timeoutSeconds };
  const { isApproved, by } = await askForApproval(question, services, signal);
  decide(journal, id, isApproved, by);
}

/** Asks in every way that is open. Throws, when all have ended, if none got an answer. */
async function askPerson(prepared: Prepared, services: Services, options: DecisionOptions): Promise<void> {
  const { id, status } = prepared.approval;
  if (status !== "awaiting") return;
  const { approveVia } = await loadHumanSettings(services.environment);
  const typed = (approveVia.includes("terminal") ? options.atTerminal?.(options.signal) : undefined)?.then(
    (isYes) => {
      if (isYes !== undefined) decide(services.journal(), id, isYes, { name: PERSON, via: "terminal" });
      return isYes;
    },
  );
  if (typed && await Promise.race([typed, pause(TERMINAL_FIRST_MS, options.signal)]) !== undefined) return;
  try {
    await askOnPhone(prepared, services, options);
  } catch (cause) {
    if (await typed !== undefined) return;
    const next = approveVia.includes("terminal")
      ? `\nUntil it expires, the person can run: hail approve ${id}`
      : "";
    throw new HailError(
      "refused",
      `approval ${id} was not given, so nothing ran: ${messageOf(cause)}${next}`,
      { cause },
    );
  }
}

/** True if this process is to run it, and false if another has. */
async function awaitDecision(
  prepared: Prepared,
  services: Services,
  options: DecisionOptions,
): Promise<boolean> {
  const { id } = prepared.approval;
  const journal = services.journal();
  const over = new AbortController();
  const signal = AbortSignal.any([options.signal, over.signal]);
  claimApproval(journal, id);
  const asking = askPerson(prepared, services, { ...options, signal }).catch((error) => over.abort(error));
  try {
    const approval = await pollFor(() => {
      const approval = lookAtApproval(journal, id);
      const isMine = approval.status === "approved" && claimApproval(journal, id);
      return isMine || !isOpen(approval) ? approval : undefined;
    }, signal);
    options.signal.throwIfAborted();
    if (!approval) throw over.signal.reason;
    if (approval.status === "rejected" || approval.status === "expired") throw whyEnded(approval);
    return approval.status === "approved";
  } finally {
    over.abort(new HailError("other", "it was decided elsewhere, or has expired"));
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
    return await awaitDecision(prepared, services, options) ? await run() : undefined;
  } catch (error) {
    problem = masked(messageOf(error));
    throw error;
  } finally {
    releaseApproval(services.journal(), prepared.approval.id, problem);
  }
}
