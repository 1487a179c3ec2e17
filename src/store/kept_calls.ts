// A task's call over SSH is kept on its host. It stays open when its holder dies, and another worker takes it over.

import type { Journal } from "./journal.ts";
import type { Masked } from "./messages.ts";
import type { Payload } from "./payloads.ts";

/** Why a call is out of reach from its holder's death until another has tried its host. */
export const UNHELD = "hail was ended here, and has yet to connect again." as Masked;

/** What a holder has found out, and a later one could not. */
export type KeptFinding = "before-check" | "first-snapshot" | "drift";

/** The files of a kept call's payload. `cwd` is its sender's folder, and a number is the attempt of that run. */
export function keptFile(id: string, name: "order" | "cwd" | KeptFinding | number): Payload {
  return { kind: "kept", id, name: String(name) };
}

export interface KeptCallRow {
  readonly ask: number;
  readonly task: string;
  readonly holder: string;
  /** Of its folder on the host, and of its payload. */
  readonly name: string;
  /** Two for each run: one when its start is ordered, and one when the host has confirmed that. */
  readonly progress: number;
  /** When it left the queue. */
  readonly started: number;
  readonly awaySince?: number;
}

const OPEN_KEPT = `SELECT ask, task, holder, kept_job AS name, kept_progress AS progress,
    iif(away_reason IS NULL, NULL, away_since) AS awaySince,
    (SELECT ts FROM messages WHERE id = ask) + coalesce(waited, 0) AS started
  FROM calls INDEXED BY kept_calls WHERE kept_job IS NOT NULL AND state != 'ended'`;

/** Undefined once the call has ended. */
export function openKeptCall(journal: Journal, ask: number): KeptCallRow | undefined {
  return journal.get(`${OPEN_KEPT} AND ask = ?`, ask);
}

/** The open kept calls whose holders have died. */
export function unheldKeptCalls(journal: Journal): KeptCallRow[] {
  return journal.all<KeptCallRow>(OPEN_KEPT).filter(({ holder }) => !journal.locks.isAlive(holder));
}

/** The open kept calls whose living holders have tried their hosts in vain. */
export function unreachedKeptCalls(journal: Journal): KeptCallRow[] {
  return journal.all<KeptCallRow>(`${OPEN_KEPT} AND away_reason != ?`, UNHELD)
    .filter(({ holder }) => journal.locks.isAlive(holder));
}

/** Names the pending file that asks a kept call's holder to try its host now. The holder drops it if that fails. */
export function reconnectRequest(name: string): string {
  return `${name}.reconnect`;
}

export function markKept(journal: Journal, ask: number, name: string): void {
  journal.run("UPDATE calls SET kept_job = ? WHERE ask = ?", name, ask);
}

export function recordProgress(journal: Journal, ask: number, progress: number): void {
  journal.run("UPDATE calls SET kept_progress = max(kept_progress, ?) WHERE ask = ?", progress, ask);
}

export function markAway(journal: Journal, ask: number, reason: Masked): void {
  const sql = "UPDATE calls SET away_since = coalesce(away_since, ?), away_reason = ? WHERE ask = ?";
  journal.run(sql, journal.clock.now(), reason, ask);
}

export function markInReach(journal: Journal, ask: number): void {
  journal.run("UPDATE calls SET away_since = NULL, away_reason = NULL WHERE ask = ?", ask);
}

/** Why hail is not in touch with a running call, if it is not. */
export function awayReason(journal: Journal, ask: number): string | undefined {
  return journal.value("SELECT away_reason FROM calls WHERE ask = ? AND state = 'running'", ask);
}

/** Makes this process the holder of the task's kept call, unless a living one is. */
export function takeOverKeptCall(journal: Journal, task: string): KeptCallRow | undefined {
  const holder = journal.locks.id;
  return journal.transaction(() => {
    const call = unheldKeptCalls(journal).find((call) => call.task === task);
    if (!call) return undefined;
    journal.run("UPDATE calls SET holder = ?, asking_since = NULL WHERE ask = ?", holder, call.ask);
    markAway(journal, call.ask, UNHELD);
    // The host's record of the job's input tells whether such a steer has arrived.
    journal.run("UPDATE steers SET state = 'waiting' WHERE call = ? AND state = 'sending'", call.ask);
    return call;
  });
}

/** The jobs of ended calls that may still have files on `host`. */
export function spentKeptJobs(journal: Journal, host: string): { name: string; isOrdered: boolean }[] {
  const sql = `SELECT kept_job AS name, kept_progress > 0 AS isOrdered FROM calls INDEXED BY kept_calls
    WHERE kept_job IS NOT NULL AND state = 'ended' AND host = ?`;
  return journal.all(sql, host);
}

/** The hosts that have not confirmed the removal of every ended job. */
export function hostsWithSpentJobs(journal: Journal): string[] {
  return journal.column(
    "SELECT DISTINCT host FROM calls INDEXED BY kept_calls WHERE kept_job IS NOT NULL AND state = 'ended'",
  );
}

export function forgetKeptJobs(journal: Journal, names: readonly string[]): void {
  journal.transaction(() => {
    for (const name of names) journal.run("UPDATE calls SET kept_job = NULL WHERE kept_job = ?", name);
  });
}
