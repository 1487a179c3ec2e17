import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import type { Agent } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { LIVE_PREFIX } from "../config/names.ts";
import { readAgent } from "../config/read_agent.ts";
import { TARGETS } from "../config/target.ts";
import type { Journal } from "../store/journal.ts";
import { allSessions, type LiveSession } from "../store/live_sessions.ts";
import { isDaemonRunning } from "../store/process_locks.ts";

export function isConnected({ state }: LiveSession): boolean {
  return state === "idle" || state === "busy";
}

export function canBeAsked(session: LiveSession): boolean {
  return session.isShared && isConnected(session);
}

/** For each name, the session that has it or last had it. Those that are connected come first. */
export function listSessions(journal: Journal): LiveSession[] {
  const all = allSessions(journal);
  const names = new Set<string>();
  // A daemon that was killed has left its sessions marked as connected.
  const isUnserved = all.some(isConnected) && !isDaemonRunning(journal.home);
  return all.filter(({ name }) => !names.has(name) && names.add(name))
    .map((session) => isUnserved && isConnected(session) ? { ...session, state: "offline" } : session);
}

/** The session that has or last had the name, with or without `live:`. Throws `not_found` unless it is shared. */
export function findSession(journal: Journal, given: string): LiveSession {
  const name = (given.startsWith(LIVE_PREFIX) ? given.slice(LIVE_PREFIX.length) : given).normalize("NFC");
  const all = listSessions(journal);
  const session = all.find((at) => at.name === name);
  if (session?.isShared) return session;
  if (session) {
    throw new HailError("not_found", `${name} is not shared. The person can type in it: /hail connect`);
  }
  const hint = didYouMean(name, all.map((at) => at.name)) || " See: hail sessions";
  throw new HailError("not_found", `there is no live session "${excerpt(name, 140)}".${hint}`);
}

/** `live:NAME` as an agent. */
export async function liveAgent(name: string, journal: Journal, { presets }: Config): Promise<Agent> {
  const session = findSession(journal, name);
  if (session.state === "ended") {
    throw new HailError("not_found", `${session.name} has ended. See: hail sessions`);
  }
  const defaults = { presets, sshReuse: false, warn() {} };
  const plain = await readAgent("live", { command: name, parser: "text" }, defaults);
  return {
    ...plain,
    name: LIVE_PREFIX + session.name,
    cwd: session.dir,
    target: TARGETS.live,
    live: { id: session.id, thread: session.thread },
  };
}
