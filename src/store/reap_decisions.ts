// Ends the decisions whose holder has died, whose time is up or whose thread was stopped.

import { followClock } from "./clock.ts";
import {
  type Decision,
  decisionsWhere,
  hasHolder,
  isAwaited,
  isOpen,
  openDecisions,
  outlivesQuestion,
  readDecision,
} from "./decisions.ts";
import { BRIEF_WAIT_MS, type Journal } from "./journal.ts";
import { outcomeAtDeadline } from "./listener_health.ts";
import { pendingAnswer } from "./questions.ts";
import { ASKER_GONE, closeQuestion, recordPendingAnswer, removeCodeFile, settle } from "./settle.ts";

function reapOne(journal: Journal, decision: Decision, time: number, awakeAt?: number): void {
  const { id, kind, expires } = decision;
  const question = decision.isAsking ? decision.question : null;
  if (question && pendingAnswer(journal, question)) {
    return void journal.unlessBusy(BRIEF_WAIT_MS, () => recordPendingAnswer(journal, question));
  }
  if (outlivesQuestion(decision) && expires! <= time) return void settle(journal, id, "expired");
  if (kind === "gate" && !isAwaited(journal, decision, time)) {
    // The gate is read again, since its holder may have finished and then ended.
    return journal.transaction(() => {
      if (isAwaited(journal, readDecision(journal, id)!, time)) return;
      settle(journal, id, "withdrawn", { why: "delivery_interrupted" });
    });
  }
  if (!question) return;
  // A notice may still tell of what became of a stopped thread's work.
  const inStoppedThread = "SELECT 1 FROM questions JOIN threads USING (thread) WHERE id = ? AND stopped";
  const outcome = kind !== "notice" && journal.has(inStoppedThread, question)
    ? { status: "canceled", reason: "its thread was stopped" } as const
    : outcomeAtDeadline(journal, question, awakeAt);
  if (outcome) closeQuestion(journal, question, outcome);
  else if (!isAwaited(journal, decision, time)) {
    closeQuestion(journal, question, { status: "canceled", reason: ASKER_GONE });
  }
}

/**
 * Brings one decision up to date, and returns it. `awakeAt` is for the process that waits for its question: the uptime
 * up to which that process has discounted the machine's sleep.
 */
export function reapDecision<T>(journal: Journal, id: string, awakeAt?: number): Decision<T> | undefined {
  const found = readDecision<T>(journal, id);
  if (!found || !isOpen(found)) return found;
  const time = followClock(journal);
  reapOne(journal, readDecision(journal, id)!, time, awakeAt);
  return readDecision(journal, id);
}

/** Removes the codes' files that were written after their gate had ended, or that a killed process left. */
export function removeSpentCodeFiles(journal: Journal): void {
  for (const gate of decisionsWhere(journal, "code_folder IS NOT NULL AND closed IS NOT NULL")) {
    // Its holder may yet write the file.
    if (hasHolder(journal, gate)) continue;
    removeCodeFile(gate);
    journal.run("UPDATE decisions SET code_folder = NULL WHERE id = ?", gate.id);
  }
}

export function reapDecisions(journal: Journal): void {
  for (const { id } of openDecisions(journal)) reapDecision(journal, id);
  removeSpentCodeFiles(journal);
}
