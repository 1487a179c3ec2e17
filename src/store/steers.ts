// A steer is a message for an agent that is working. Its sender leaves it here, and the call's holder hands it over. Each
// change of state is one transaction, so it reaches the agent or goes back to its sender, and never both.

import { sha256 } from "../base/text/sha256.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { type Actor, audit, type Subject } from "./audit.ts";
import type { Journal } from "./journal.ts";
import { addMessage, masked, type Message } from "./messages.ts";
import { addToOutbox } from "./outbox.ts";
import { readPayload, recordPayload, writePayload } from "./payloads.ts";

export type SteerState = "waiting" | "sending" | "taken";

export interface Steer {
  readonly by: Actor;
  /** Exact. */
  readonly text: string;
}

/** Returns its id. */
export function addSteer(
  journal: Journal,
  call: { id: number; thread: string },
  steer: Steer,
  id = randomHex(12),
): string {
  writePayload(journal, { kind: "steer", id }, JSON.stringify(steer));
  journal.transaction(() => {
    journal.insert("steers", { id, call: call.id, state: "waiting" });
    recordPayload(journal, { kind: "steer", id }, call.thread);
  });
  return id;
}

export function steerState(journal: Journal, id: string): SteerState | undefined {
  return journal.value("SELECT state FROM steers WHERE id = ?", id);
}

/** Undefined until the steer is taken. */
export function steerMessage(journal: Journal, id: string): Message | undefined {
  return journal.get("SELECT * FROM messages WHERE id = (SELECT message FROM steers WHERE id = ?)", id);
}

/** False if the holder has it already. */
export function withdrawSteer(journal: Journal, id: string): boolean {
  return journal.run("DELETE FROM steers WHERE id = ? AND state = 'waiting'", id).changes > 0;
}

/** The call's oldest waiting steer, which its sender then can no longer withdraw. */
export function claimSteer(journal: Journal, call: number): Steer & { readonly id: string } | undefined {
  const id = journal.value<string>(
    "SELECT id FROM steers WHERE call = ? AND state = 'waiting' ORDER BY rowid",
    call,
  );
  const kept = id && readPayload(journal, { kind: "steer", id });
  if (!kept) return undefined;
  const claim = "UPDATE steers SET state = 'sending' WHERE id = ? AND state = 'waiting'";
  return journal.run(claim, id).changes > 0 ? { ...JSON.parse(kept), id } : undefined;
}

/** For a steer that the program did not take. */
export function releaseSteer(journal: Journal, id: string): void {
  journal.run("UPDATE steers SET state = 'waiting' WHERE id = ?", id);
}

/** Adds the steer to its thread, and to the audit if its call is there. */
export function recordSteerTaken(
  journal: Journal,
  call: number,
  { id, by, text }: Steer & { id: string },
): void {
  const sql = `SELECT thread, hop, recipient, mode, is_mirrored AS isMirrored, subject AS subjectJson
    FROM calls JOIN messages ON messages.id = calls.ask LEFT JOIN audit ON audit.id = calls.audit WHERE calls.ask = ?`;
  const shown = masked(text.trim());
  journal.transaction(() => {
    const { isMirrored, subject, ...ask } = journal.get<Message & { isMirrored: boolean; subject?: Subject }>(
      sql,
      call,
    )!;
    const message = addMessage(journal, { ...ask, sender: by.name, kind: "steer", text: shown });
    journal.run("UPDATE steers SET state = 'taken', message = ? WHERE id = ?", message, id);
    if (subject) audit(journal, "steered", by, { ...subject, message_sha256: sha256(text) }, call);
    const heading = `🧭 ${by.name} → ${ask.recipient}`;
    if (isMirrored) addToOutbox(journal, { thread: ask.thread, heading, content: message });
  });
}

/** Withdraws the steers of one sender that the call's program has not been given, and returns their texts in order. */
export function withdrawSteersOf(journal: Journal, call: number, sender: string): string[] {
  const sql = "SELECT id FROM steers WHERE call = ? AND state = 'waiting' ORDER BY rowid";
  return journal.column(sql, call).flatMap((id) => {
    const kept = readPayload(journal, { kind: "steer", id });
    const steer: Steer | undefined = kept && JSON.parse(kept);
    return steer?.by.name === sender && withdrawSteer(journal, id) ? [steer.text] : [];
  });
}

/** Oldest first. Their texts are gone once the call has ended. */
export function untakenSteers(journal: Journal, call: number): Steer[] {
  return journal.column("SELECT id FROM steers WHERE call = ? AND state != 'taken' ORDER BY rowid", call)
    .flatMap((id) => readPayload(journal, { kind: "steer", id }) ?? []).map((kept) => JSON.parse(kept));
}

export function hasUntakenSteers(journal: Journal, call: number): boolean {
  return journal.has("SELECT 1 FROM steers WHERE call = ? AND state != 'taken'", call);
}

/** The messages of the steers that the call's agent has taken, oldest first. */
export function steersOf(journal: Journal, call: number): number[] {
  return journal.column(
    "SELECT message FROM steers WHERE call = ? AND message IS NOT NULL ORDER BY message",
    call,
  );
}
