import { shellCommand } from "../../base/text/shell_quote.ts";
import { utcTime } from "../../base/text/times.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import type { Journal } from "../../store/journal.ts";
import { allSessions, type LiveSession } from "../../store/live_sessions.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import type { Recap, RecapEntry } from "./recap.ts";

function sessionEntry({ name, program, title, isShared, seen }: LiveSession, state: string): RecapEntry {
  return {
    id: LIVE_PREFIX + name,
    state,
    agent: program,
    title: title ? `${name} · ${title}` : name,
    time: utcTime(seen),
    next: shellCommand(isShared ? ["hail", "attach", name] : ["hail", "sessions"]),
  };
}

/** The live sessions that wait, or whose last turn failed. One with a decision in `askingThreads` is listed as that. */
export function sessionsPart(
  journal: Journal,
  since: number,
  askingThreads: readonly string[],
): Partial<Recap> {
  const all = allSessions(journal);
  const waiting = all.filter(({ state, thread }) => state === "waiting" && !askingThreads.includes(thread));
  const failed = all.filter(({ state, seen }) => state === "failed" && seen >= since);
  // A daemon that was killed has left its sessions as they were.
  if (waiting.length + failed.length === 0 || !isDaemonRunning(journal.home)) return {};
  return {
    waiting: waiting.map((session) => sessionEntry(session, "needs you")),
    failed: failed.map((session) => sessionEntry(session, "failed")),
  };
}
