// The journal holds only masked text. What must be delivered exactly is a payload: an owner-only file, or a folder of
// them, with a row that ties it to its task, thread or decision.

import { isOutOfSpace } from "../base/errors.ts";
import {
  entriesOlderThan,
  parentFolder,
  removeIfPresent,
  replaceFile,
  statOrNothing,
} from "../base/files.ts";
import { cutoffForAge } from "./clock.ts";
import { isAwaited, isOpen, readDecision } from "./decisions.ts";
import { BRIEF_WAIT_MS, type Journal } from "./journal.ts";
import { isStillToSend } from "./questions.ts";
import { AWAITED_TASKS } from "./queue.ts";

export const PAYLOAD_SECONDS = 7 * 86_400;
/** How long a payload may be without its row, which is committed after it. */
const ORPHAN_SECONDS = 600;

/** Each kind of payload, and the column for the record that it belongs to. */
const RECORD_COLUMNS = {
  /** A task's request, until the task has succeeded or been retried, or for a week after it has ended otherwise. */
  order: "task",
  /** A task's result, if masking changes it. */
  result: "task",
  /** A folder with the context of a thread's asks, each text named by its hash. */
  context: "thread",
  /** A message for a working agent, until the agent has taken it. */
  steer: "thread",
  /** A folder with what another worker needs to take over a call that is kept on its host, until that call ends. */
  kept: "task",
  /** The frozen call that an approval is for. */
  approval: "decision",
  /** A folder with a question's request, its attachments and its answer. */
  question: "decision",
} as const;

export interface Payload {
  readonly kind: keyof typeof RECORD_COLUMNS;
  /** That of its task, thread, steer, approval or question. */
  readonly id: string;
  /** One file of a payload that is a folder. */
  readonly name?: string;
}

/** A payload from before the upgrade stays where it was, which only its row tells. */
export function payloadPath(journal: Journal, { kind, id, name }: Payload): string {
  const path = journal.value("SELECT path FROM payloads WHERE kind = ? AND id = ?", kind, id);
  return `${journal.home}/${path ?? `payloads/${kind}-${id}`}${name === undefined ? "" : `/${name}`}`;
}

/** Needs no lock. A new payload lasts only if `recordPayload` follows. */
export function writePayload(journal: Journal, payload: Payload, content: string | Uint8Array): void {
  const path = payloadPath(journal, payload);
  Deno.mkdirSync(parentFolder(path), { recursive: true, mode: 0o700 });
  replaceFile(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
}

/** Ties a payload to its record, in that record's transaction. Doing so again starts its week anew. */
export function recordPayload(journal: Journal, { kind, id }: Payload, record = id): void {
  const column = RECORD_COLUMNS[kind];
  const sql = `INSERT INTO payloads (kind, id, path, ${column}, kept_since) VALUES (?1, ?2, ?3, ?4, ?5)
    ON CONFLICT DO UPDATE SET ${column} = ?4, kept_since = ?5`;
  journal.run(sql, kind, id, `payloads/${kind}-${id}`, record, journal.clock.now());
}

export function hasPayload(journal: Journal, payload: Payload): boolean {
  return statOrNothing(payloadPath(journal, payload)) !== undefined;
}

/** Undefined once it has been delivered or has expired. */
export function readPayload(journal: Journal, payload: Payload): string | undefined {
  try {
    const bytes = Deno.readFileSync(payloadPath(journal, payload));
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Tidying must not cost a caller its result, so it gives way to a held lock or a full disk, and returns false. */
function tidy(journal: Journal, write: () => void): boolean {
  try {
    return journal.unlessBusy(BRIEF_WAIT_MS, () => journal.transaction(write));
  } catch (error) {
    if (!isOutOfSpace(error)) throw error;
    return false;
  }
}

/** Cuts a payload's week down to `seconds` from now. */
export function expirePayloadIn(journal: Journal, payload: Payload, seconds: number): void {
  if (!hasPayload(journal, payload)) return;
  const sql = "UPDATE payloads SET kept_since = ? WHERE kind = :kind AND id = :id";
  const expire = (): void => void journal.run(sql, payload, cutoffForAge(journal, PAYLOAD_SECONDS) + seconds);
  if (!tidy(journal, expire)) journal.defer(expire);
}

/**
 * A question's answer is for its asker alone. The rest stays while a messenger has to send it. A message is settled
 * from the journal alone, so a backlog of those leaves nothing here for each sweep to look at.
 */
function isQuestionSpent(journal: Journal, id: string): boolean {
  const decision = readDecision(journal, id);
  if (decision?.isAsking || (decision?.id === id && isAwaited(journal, decision, journal.clock.now()))) {
    return false;
  }
  removeIfPresent(payloadPath(journal, { kind: "question", id, name: "answer" }));
  return !isStillToSend(journal, id);
}

function spentPayloads(journal: Journal, before: number, spared: readonly string[]): Payload[] {
  return journal.all<Payload & { isSpent?: boolean }>(
    `SELECT kind, id, CASE
       WHEN coalesce(task, thread, decision) IS NULL THEN 1
       WHEN kind = 'order' THEN EXISTS (SELECT 1 FROM tasks WHERE tasks.id = payloads.task AND has_ended
         AND (updated < ?1 OR EXISTS (SELECT 1 FROM calls AS last
           WHERE ask = (SELECT max(ask) FROM calls WHERE calls.task = tasks.id) AND (
             coalesce(status, outcome) IN ('completed', 'answered')
             OR EXISTS (SELECT 1 FROM calls WHERE earlier_try = last.ask)))))
       WHEN kind = 'kept' THEN NOT EXISTS (SELECT 1 FROM calls WHERE kept_job = payloads.id AND state != 'ended')
       WHEN kind = 'steer' THEN NOT EXISTS (SELECT 1 FROM steers JOIN calls ON ask = call
         WHERE steers.id = payloads.id AND steers.state != 'taken' AND calls.state != 'ended')
       WHEN decision IS NULL THEN kept_since < ?1 AND (kind != 'result' OR id NOT IN (${AWAITED_TASKS}))
       WHEN decision IN (SELECT id FROM decisions WHERE on_page_until > ?2) THEN 0
     END AS isSpent FROM payloads WHERE isSpent IS NOT 0`,
    before,
    journal.clock.now(),
  ).filter(({ kind, id, isSpent }) => {
    if (kind === "result" && spared.includes(id)) return false;
    if (isSpent) return true;
    if (kind === "question") return isQuestionSpent(journal, id);
    const approval = readDecision(journal, id);
    return !approval || !isOpen(approval);
  });
}

/**
 * Removes the payloads that nobody will need: those delivered, a week old, or last kept before `before`,
 * but for the results of the tasks in `spared`.
 */
export function reapPayloads(journal: Journal, before = -Infinity, spared: readonly string[] = []): void {
  const paths = new Set(journal.column("SELECT path FROM payloads"));
  const folder = `${journal.home}/payloads`;
  const isOrphan = ({ name }: Deno.DirEntry): boolean => !paths.has(`payloads/${name}`);
  // The first look spares every other entry its `stat`.
  if (statOrNothing(folder) && [...Deno.readDirSync(folder)].some(isOrphan)) {
    for (const { name } of entriesOlderThan(folder, ORPHAN_SECONDS).filter(isOrphan)) {
      removeIfPresent(`${folder}/${name}`, { recursive: true });
    }
  }
  if (paths.size === 0) return;
  const cutoff = Math.max(before, cutoffForAge(journal, PAYLOAD_SECONDS));
  const remove = (payload: Payload): void =>
    removeIfPresent(payloadPath(journal, payload), { recursive: true });
  const spent = spentPayloads(journal, cutoff, spared);
  if (spent.length === 0) return;
  // A thread's context can be renewed at any moment, so only that waits for the lock.
  spent.filter(({ kind }) => kind !== "context").forEach(remove);
  tidy(journal, () => {
    for (const payload of spentPayloads(journal, cutoff, spared)) {
      remove(payload);
      journal.run("DELETE FROM payloads WHERE kind = ? AND id = ?", payload.kind, payload.id);
    }
  });
}
