import { DatabaseSync } from "node:sqlite";
import type { Machine } from "../../tests/support/machine.ts";
import { RECORD_ACTIVITY } from "../../tests/support/thread_activity.ts";

/** Fills the journal with `count` messages: asks and replies, ten to a thread, one a second up to now. */
export async function fillJournal(machine: Machine, count: number): Promise<void> {
  await machine.ok(["log"]);
  using database = new DatabaseSync(machine.path(".hail/hail.db"));
  database.exec(`
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ${count})
    INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text)
    SELECT unixepoch() - ${count} + i, printf('t-%08x', (i / 10 * 2654435761) % 4294967296), 1,
      iif(i % 2, 'fake', 'user'), iif(i % 2, 'user', 'fake'), iif(i % 2, 'reply', 'ask'), 'action',
      printf('Message %d, %.*c', i, 150, 'x')
    FROM n;
    ${RECORD_ACTIVITY.join(";")};
    INSERT INTO calls (ask, state, outcome, end_message) SELECT id, 'ended', 'answered', id + 1 FROM messages WHERE kind = 'ask';
  `);
}
