// Any process may be killed. Whoever looks at the journal next ends the records that the dead process held.

import { CutoffError, isOutOfSpace } from "../base/errors.ts";
import { untrustedBlock } from "../base/text/quoting.ts";
import { callName, type CallOutcome, type CallResult, endCall, endWithError, orderToEnd } from "./calls.ts";
import { lastUsageOf, lastWordsOf } from "./events.ts";
import { type Journal, SHORT_WAIT_MS } from "./journal.ts";
import { markAway, openKeptCall, UNHELD, unheldKeptCalls } from "./kept_calls.ts";
import type { Masked } from "./messages.ts";
import { reapDriftChecks } from "./missions/drift_checks.ts";
import { reapLeases } from "./missions/leases.ts";
import { reapPayloads } from "./payloads.ts";
import { dropPending, readPending } from "./pending.ts";
import { heldCalls, returnToQueue, THE_QUEUE, withdrawnTasks } from "./queue.ts";
import { reapDecisions } from "./reap_decisions.ts";
import { callsOfTask, endTask, holderOfTask, type TaskEnd, type TaskKind } from "./tasks.ts";

const KILLED = "hail was killed before the agent had answered, or could not record the answer.";

/** A result that waits in a file. One from before the journal's upgrade has `ending` in the place of `outcome`. */
function pendingResult(journal: Journal, name: string): CallResult | undefined {
  const result = readPending<CallResult & { ending?: CallOutcome | "completed" }>(journal, name);
  if (!result?.ending) return result;
  return { ...result, outcome: result.ending === "completed" ? "answered" : result.ending };
}

function unlessDiskIsFull(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!isOutOfSpace(error)) throw error;
  }
}

/** Ends each call whose holder could not: with the result that the holder left in a file, or else as killed. */
function reapCalls(journal: Journal): void {
  for (const { ask, holder } of heldCalls(journal)) {
    // In this order, since a process leaves its result before it exits.
    const isAlive = journal.locks.isAlive(holder);
    const name = `${callName(journal, ask)}.outcome`;
    const result = pendingResult(journal, name);
    const record = (): void => {
      if (!result) return journal.transaction(() => endAsKilled(journal, ask, holder));
      endCall(journal, ask, result);
      journal.afterCommit(() => dropPending(journal, name));
    };
    if (!isAlive && (result || !openKeptCall(journal, ask))) record();
    // A living holder tries again by itself, so whoever waits for that holder can wait on.
    else if (result) unlessDiskIsFull(record);
  }
}

function endAsKilled(journal: Journal, ask: number, holder: string): void {
  // Read again under the lock, since a worker may have taken the call over from its sender.
  const state = journal.value("SELECT state FROM calls WHERE ask = ? AND holder = ?", ask, holder);
  if (!state || openKeptCall(journal, ask) || returnToQueue(journal, ask)) return;
  const error = new CutoffError("interrupted", "other", KILLED);
  const end = endWithError(error, state === "running", lastWordsOf(journal, ask));
  endCall(journal, ask, { ...end, used: lastUsageOf(journal, ask) });
}

/** What the calls of a dead task left in the journal. A reply that was recorded still completes the task. */
function endOfDeadTask(journal: Journal, id: string, kind: TaskKind): TaskEnd<Masked> {
  const sql = `SELECT sender AS agent, outcome, text, partial_reply AS partial
    FROM calls CROSS JOIN messages ON id = end_message WHERE task = ? ORDER BY ask`;
  const ends = journal.all<{ agent: string; outcome: CallOutcome; text: Masked; partial: Masked }>(sql, id);
  const holder = kind === "sent" ? "worker" : "server";
  const error = `its ${holder} died before the work was done. It was not run again.` as Masked;
  if (kind === "council") {
    const blocks = ends.map((end) => untrustedBlock(end.agent, end.text, end.outcome === "answered"));
    return { status: "failed", error, result: blocks.join("\n\n") as Masked };
  }
  const last = ends.at(-1);
  if (last?.outcome === "answered") return { status: "completed", result: last.text };
  return { status: "failed", error, result: last?.partial };
}

function deadTasks(journal: Journal): { id: string; kind: TaskKind }[] {
  return journal.all<{ id: string; kind: TaskKind; holder?: string }>(
    `SELECT id, kind, (SELECT holder FROM calls WHERE task = id ORDER BY ask DESC) AS holder
     FROM tasks WHERE NOT has_ended AND holder IS NOT '${THE_QUEUE}'`,
  ).filter(({ holder }) => holder === undefined || !journal.locks.isAlive(holder))
    .filter(({ id }) => !callsOfTask(journal, id).some(({ ask }) => openKeptCall(journal, ask)));
}

/** A call that is kept on its host goes on without its holder, and is out of reach until it has another. */
function reapKeptCalls(journal: Journal): void {
  const unnoticed = (): number[] =>
    unheldKeptCalls(journal).filter(({ awaySince }) => awaySince === undefined).map(({ ask }) => ask);
  if (unnoticed().length === 0) return;
  journal.transaction(() => unnoticed().forEach((ask) => markAway(journal, ask, UNHELD)));
}

function reapTasks(journal: Journal): void {
  if (deadTasks(journal).length === 0) return;
  journal.transaction(() => {
    // Looked at again under the lock: a task may have ended, changed hands or lost its holder in the meantime.
    const dead = deadTasks(journal);
    reapCalls(journal);
    for (const { id, kind } of dead) {
      if (holderOfTask(journal, id) !== THE_QUEUE) endTask(journal, id, endOfDeadTask(journal, id, kind));
    }
  });
}

/** Ends the queued tasks that were cancelled or stopped, which have no process to do so. */
function reapQueue(journal: Journal): void {
  if (withdrawnTasks(journal).length === 0) return;
  journal.transaction(() => {
    for (const { id, askId } of withdrawnTasks(journal)) {
      const order = orderToEnd(journal, askId)!;
      const end = endWithError(order, false);
      endCall(journal, askId, end);
      endTask(journal, id, { status: "failed", error: end.reason, failure: order.kind });
    }
  });
}

/** One for each kind of record. A step reads first, and takes the write lock only if it has found something. */
const STEPS = [
  reapCalls,
  reapKeptCalls,
  reapTasks,
  reapQueue,
  reapDriftChecks,
  reapLeases,
  reapDecisions,
  reapPayloads,
];

/**
 * Ends every record whose holder has died or whose time is up. It only reads if there is none, and under another
 * program's lock it leaves the rest to the next look. A command or request does this as it gets its journal, so only a
 * loop that waits for another process has to call it.
 */
export function reap(journal: Journal): void {
  journal.unlessBusy(SHORT_WAIT_MS, () => STEPS.forEach((step) => step(journal)));
}

/** The journal for one command or request: as `open`, but the first use reaps. Reading still works on a full disk. */
export function reapedOnFirstUse(open: () => Journal): () => Journal {
  let isReaped = false;
  return () => {
    const journal = open();
    if (!isReaped) {
      isReaped = true;
      unlessDiskIsFull(() => reap(journal));
    }
    return journal;
  };
}
