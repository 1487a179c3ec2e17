import type { Services } from "../core/services.ts";
import { processExists } from "../runner/processes.ts";
import { type LiveSession, saveSession, sessionsOfInstance } from "../store/live_sessions.ts";
import { isDaemonRunning } from "../store/process_locks.ts";
import { isConnected, listSessions } from "../store/session_list.ts";
import { RemoteHub } from "./remote_hub.ts";

function isOpen(session: LiveSession): boolean {
  const { state, pid } = session;
  return isConnected(session) || (state === "offline" && pid !== undefined && processExists(pid));
}

/** Unshares each session of these programs that is still open, and returns their names. It starts no daemon. */
export async function unsharePrograms(
  programs: readonly string[],
  services: Pick<Services, "journal" | "runner">,
  signal: AbortSignal,
): Promise<string[]> {
  const journal = services.journal();
  const open = listSessions(journal).filter((session) =>
    programs.includes(session.program) && isOpen(session)
  );
  // Also those that are not shared now, which a setting could share later.
  for (const session of open) {
    // A conversation that the program has left stays readable, but is not shared again when it is resumed there.
    for (const left of sessionsOfInstance(journal, session.program, session.instance)) {
      if (left.state === "ended") saveSession(journal, { ...left, choice: "unshare" });
    }
    if (isDaemonRunning(journal.home)) await new RemoteHub(services.runner, signal).share(session.id, false);
    else saveSession(journal, { ...session, choice: "unshare", isShared: false, title: "" });
  }
  return open.map(({ name }) => name);
}
