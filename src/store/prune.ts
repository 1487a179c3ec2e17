import { DAY_SECONDS } from "../base/clock.ts";
import { removeIfPresent, statOrNothing } from "../base/files.ts";
import { type Actor, audit, HAIL_ITSELF } from "./audit.ts";
import type { Journal } from "./journal.ts";
import { payloadPath, reapPayloads } from "./payloads.ts";
import { sweepPending } from "./pending.ts";
import { pruneDecisions } from "./questions.ts";
import { AWAITED_TASKS } from "./queue.ts";
import { rebuild } from "./rebuild.ts";
import { eraseIndex } from "./search/index_file.ts";
import { UNCOLLECTED_SECONDS, UNCOLLECTED_TASKS } from "./task_notices.ts";

/** Small enough that asks in other processes hardly wait for the write lock. */
const BATCH = 5000;

/** Keeps the ask of an open call, and both messages of a call whose task is kept, which are that task's result. */
function pruneMessages(journal: Journal, before: number): number {
  const sql = `SELECT id FROM messages WHERE id > ? AND ts < ?
    AND NOT EXISTS (SELECT 1 FROM calls WHERE ask = id AND (state != 'ended' OR task IS NOT NULL))
    AND NOT EXISTS (SELECT 1 FROM calls WHERE end_message = id AND task IS NOT NULL) ORDER BY id LIMIT ${BATCH}`;
  for (let deleted = 0, after = 0;;) {
    const ids = journal.column<number>(sql, after, before);
    if (ids.length === 0) return deleted;
    deleted +=
      journal.run("DELETE FROM messages WHERE id IN (SELECT value FROM json_each(:ids))", { ids }).changes;
    after = ids.at(-1)!;
  }
}

/** For threads that go on without their first asks. It needs the lock: an ask's texts come before its row. */
function dropUnusedContext(journal: Journal): void {
  const sql =
    `SELECT value ->> 'sha256' FROM messages CROSS JOIN calls ON ask = messages.id, json_each(context)
    WHERE thread = ?`;
  for (const id of journal.column("SELECT id FROM payloads WHERE kind = 'context'")) {
    const used = journal.column(sql, id);
    const folder = payloadPath(journal, { kind: "context", id });
    for (const { name } of statOrNothing(folder) ? [...Deno.readDirSync(folder)] : []) {
      if (!used.includes(name)) removeIfPresent(`${folder}/${name}`);
    }
  }
}

/** The tasks older than `days` that a prune spares for their results. */
export function sparedTasks(journal: Journal, days: number): string[] {
  const now = journal.clock.now();
  const sql = `${UNCOLLECTED_TASKS} AND updated < ? AND updated > ? ORDER BY updated`;
  return journal.column(sql, now - days * DAY_SECONDS, now - UNCOLLECTED_SECONDS);
}

/**
 * Deletes what is older than `days` and has ended, down to the bytes on the disk. Returns how many messages went.
 * A row that belongs to another goes with it, by its foreign key.
 */
export async function prune(
  journal: Journal,
  days: number,
  by: Actor,
  spared = sparedTasks(journal, days),
): Promise<number> {
  const before = journal.clock.now() - days * DAY_SECONDS;
  const changesBefore = journal.changes();
  journal.run(
    `DELETE FROM tasks WHERE updated < ? AND has_ended AND id NOT IN (${AWAITED_TASKS})
    AND id NOT IN (SELECT value FROM json_each(?))`,
    before,
    JSON.stringify(spared),
  );
  const deleted = pruneMessages(journal, before);
  journal.transaction(() => {
    journal.run("DELETE FROM events WHERE session IS NOT NULL AND ts < ?", before);
    journal.run("DELETE FROM live_sessions WHERE seen < ? AND state IN ('offline', 'ended')", before);
    // A stopped thread stays, or pruning would be a way to resume it.
    const hasNoMessage = "NOT EXISTS (SELECT 1 FROM messages WHERE thread = old.thread)";
    const emptyThreads = `DELETE FROM threads AS old WHERE created < ? AND NOT stopped AND ${hasNoMessage}
      AND thread NOT IN (SELECT thread FROM live_sessions)`;
    journal.run(emptyThreads, before);
    journal.run(`DELETE FROM thread_activity AS old WHERE ${hasNoMessage}`);
    pruneDecisions(journal, before);
  });
  reapPayloads(journal, before, spared);
  journal.transaction(() => dropUnusedContext(journal));
  journal.locks.sweep();
  sweepPending(journal);
  // The person's own prune always erases, which also finishes one that was cut short.
  if (by === HAIL_ITSELF && journal.changes() === changesBefore) return deleted;
  audit(journal, "pruned", by, { days, messages: deleted });
  await eraseIndex(journal);
  await rebuild(journal);
  return deleted;
}
