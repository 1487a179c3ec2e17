import { isDaemonRunning } from "../../store/process_locks.ts";
import { isConnected, listSessions } from "../../live/sessions.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { dim } from "../drawing/lines.ts";
import { remark } from "../drawing/paragraphs.ts";
import { sessionPage } from "../pages/session.ts";
import type { Folder, ItemRow, ScreenContext } from "../parts.ts";

const NO_DAEMON = "Sessions connect to the daemon, which is not running. Run: hail daemon start";
const NONE = "No live session. A pi connects by itself after: hail install pi";

function rowOf({ name, state, isShared, dir, seen }: LiveSession): ItemRow {
  const standing = state === "busy" ? { text: "◐ working", color: "yellow" as const } : dim(state);
  return { title: name, detail: [standing, dim(` · ${isShared ? dir : "not shared"}`)], time: seen };
}

export function sessionsFolder(screen: ScreenContext): Folder {
  const sessions = listSessions(screen.journal);
  const connected = sessions.filter(isConnected).length;
  return {
    name: "Sessions",
    badge: () => connected > 0 ? { text: String(connected), dim: true } : undefined,
    items: () =>
      sessions.map((session) => ({
        key: session.id,
        row: () => rowOf(session),
        page: () => sessionPage(screen, session),
      })),
    remarks(isEmpty) {
      const words = !isDaemonRunning(screen.journal.home) ? NO_DAEMON : isEmpty && NONE;
      return words ? remark(words) : [];
    },
  };
}
