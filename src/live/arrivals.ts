// No program is told that a daemon has started. Each looks for one several times a second, and then joins it.

import { orAfter, until } from "../base/async.ts";
import { statOrNothing } from "../base/files.ts";
import { processExists } from "../runner/processes.ts";
import type { Journal } from "../store/journal.ts";
import { offlineSessions } from "../store/live_sessions.ts";
import { daemonLockPath } from "../store/process_locks.ts";

/** Longer than a driver's longest wait between two tries to connect. */
export const RETURN_LIMIT_MS = 15_000;
/** How long after a daemon's start a list waits for programs that hail has never seen. */
const NEWCOMERS_SECONDS = 1;
/** The same for those that were connected to an earlier daemon, and still run. */
const RETURN_SECONDS = 4;

function daemonAge({ home, clock }: Journal): number {
  const startedMs = statOrNothing(daemonLockPath(home))?.mtime?.getTime() ?? 0;
  return Math.max(0, clock.now() - startedMs / 1000);
}

/** The names of the sessions that are offline, though their program still runs. */
function absentNames(journal: Journal): string[] {
  const absent = offlineSessions(journal).filter(({ pid }) => pid && processExists(pid));
  return [...new Set(absent.map(({ name }) => name))];
}

/** Gives the programs that run the time to find a daemon that has just started. */
export async function awaitArrivals(journal: Journal, signal: AbortSignal): Promise<void> {
  const age = daemonAge(journal);
  if (age >= RETURN_SECONDS) return;
  const gathered = orAfter(signal, Math.max(0, NEWCOMERS_SECONDS - age));
  const areAllIn = (): true | undefined =>
    ((age >= NEWCOMERS_SECONDS || gathered.aborted) && absentNames(journal).length === 0) || undefined;
  await until(areAllIn, orAfter(signal, RETURN_SECONDS - age));
}

/** What may be missing from a list of the connected sessions, or why it is empty. */
export function whatIsMissing(journal: Journal, isEmpty: boolean): string | undefined {
  const absent = absentNames(journal);
  if (absent.length > 0) return `still running, but not connected again yet: ${absent.join(", ")}.`;
  if (!isEmpty) return undefined;
  return daemonAge(journal) * 1000 < RETURN_LIMIT_MS
    ? "the daemon has just started, and no Claude Code, Codex, OpenCode or pi has joined it yet."
    : "no Claude Code, Codex, OpenCode or pi is connected.";
}
