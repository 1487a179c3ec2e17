// A hail of an earlier format cannot write to the upgraded journal. So the upgrade waits for the work that such a hail
// is doing, and ends its daemon, which has no work of its own.

import { blockFor } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { isLocked, openLockFile, removeIfPresent, withOpenFile } from "../base/files.ts";
import { daemonLockPath } from "./process_locks.ts";
import type { OldJournal } from "./schema.ts";

const LOCK_LIMIT_MS = 60_000;
const MOST_NAMED = 5;

/** Nothing has been changed. The same command works once the earlier hail's work has ended. */
export class UpgradeDelayed extends HailError {
  constructor(home: string, readonly work: string) {
    super(
      "temporary",
      `the earlier hail is still at work on ${work}. This one can use ${home} once that has ended. ` +
        'Until then, "hail wait" still follows a task, and killing a process ends its work.',
    );
  }
}

/** Every record of formats 7 and 8 that names a holder. A relayed question has a time limit in its place. */
const OWNED_RECORDS = `
  SELECT 'task ' || task AS what, owner AS holder FROM task_runs WHERE owner IS NOT NULL
  UNION ALL SELECT 'a call to ' || recipient, owner FROM calls CROSS JOIN messages ON id = ask
    WHERE owner IS NOT NULL AND task IS NULL
  UNION ALL SELECT 'approval ' || id, waiter FROM approvals WHERE waiter IS NOT NULL
  UNION ALL SELECT 'question ' || id, owner FROM questions
    WHERE owner IS NOT NULL OR (ended IS NULL AND lease > unixepoch())
  UNION ALL SELECT 'a request to the owner', issuer FROM owner_challenges WHERE issuer IS NOT NULL`;

/** The same from format 9 on. */
const HELD_RECORDS = `
  SELECT coalesce('task ' || task, 'a call to ' || recipient) AS what, holder
    FROM calls CROSS JOIN messages ON id = ask WHERE state = 'running'
  UNION ALL SELECT kind || ' ' || id, holder FROM decisions WHERE closed IS NULL AND holder IS NOT NULL`;

/** Throws `UpgradeDelayed` while an earlier hail works on a record. Exact only under the write lock. */
export function checkNoOldWork(journal: OldJournal, format: number): void {
  const work = journal.all<{ what: string; holder?: string }>(format < 9 ? OWNED_RECORDS : HELD_RECORDS)
    .filter(({ holder }) => holder === undefined || journal.locks.isAlive(holder));
  if (work.length === 0) return;
  const names = work.map(({ what, holder }) =>
    `${what} (${holder === undefined ? "from another machine" : `process ${parseInt(holder)}`})`
  );
  const more = work.length > MOST_NAMED ? `, and ${work.length - MOST_NAMED} more` : "";
  throw new UpgradeDelayed(journal.home, names.slice(0, MOST_NAMED).join(", ") + more);
}

function takeLock(file: Deno.FsFile, problem: string): void {
  for (const deadline = performance.now() + LOCK_LIMIT_MS; !file.tryLockSync(true); blockFor(20)) {
    if (performance.now() > deadline) throw new HailError("temporary", problem);
  }
}

/** A daemon ends by itself once its lock file is gone, so this needs neither its socket nor the right to signal it. */
function endOldDaemon(home: string): boolean {
  const path = daemonLockPath(home);
  if (!isLocked(path)) return false;
  withOpenFile(path, { read: true }, (lock) => {
    removeIfPresent(path);
    takeLock(lock, `the earlier hail's daemon does not end. End the process that ${home}/daemon.log names.`);
  });
  return true;
}

/**
 * Runs `upgrade` with the earlier hail out of the way, unless another process has done so and `isOld` is false. True if
 * a daemon was ended for it. Upgrades take turns, or a late one would end the daemon that the first has started.
 */
export function withoutOldHail(
  journal: OldJournal,
  format: number,
  isOld: () => boolean,
  upgrade: () => void,
): boolean {
  const turn = openLockFile(`${journal.home}/upgrade.lock`);
  try {
    takeLock(turn, "another hail is upgrading the journal. Try again when that has ended.");
    if (!isOld()) return false;
    checkNoOldWork(journal, format);
    const hadDaemon = endOldDaemon(journal.home);
    upgrade();
    return hadDaemon;
  } finally {
    turn.close();
  }
}
