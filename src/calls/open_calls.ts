import type { Journal } from "../journal/journal.ts";
import { addMessage, type Masked, masked, type Message } from "../journal/messages.ts";

/** Records how an ask ended. Only the first outcome counts. */
export function closeCall(journal: Journal, askId: number, kind: "reply" | "error", text: Masked): void {
  journal.transaction(() => {
    const ask = journal.get<Omit<Message, "text">>(
      `SELECT thread, hop, sender, recipient, mode FROM calls JOIN messages ON id = ask
       WHERE ask = ? AND owner IS NOT NULL`,
      askId,
    );
    if (!ask) return;
    const outcome = addMessage(journal, { ...ask, sender: ask.recipient, recipient: ask.sender, kind, text });
    journal.run("UPDATE calls SET outcome = ?, owner = NULL, partial = '' WHERE ask = ?", outcome, askId);
  });
}

/** Keeps the reply so far, so that it outlives this process. */
export function savePartial(journal: Journal, askId: number, partial: string): void {
  journal.run("UPDATE calls SET partial = ? WHERE ask = ? AND owner IS NOT NULL", masked(partial), askId);
}

export function withPartial(reason: string, partial: string): string {
  return partial === "" ? reason : `${reason}\n\nThe reply so far:\n${partial}`;
}

/** Gives an outcome to each ask whose process was killed before it could record one. */
export function closeAbandonedCalls(journal: Journal): void {
  const owners = journal.all<{ owner: string }>("SELECT DISTINCT owner FROM calls WHERE owner IS NOT NULL");
  for (const { owner } of owners) {
    if (journal.presence.isAlive(owner)) continue;
    const calls = journal.all<{ ask: number; partial: string }>(
      "SELECT ask, partial FROM calls WHERE owner = ?",
      owner,
    );
    for (const { ask, partial } of calls) {
      closeCall(
        journal,
        ask,
        "error",
        masked(withPartial("hail was killed before the agent had answered.", partial)),
      );
    }
  }
}
