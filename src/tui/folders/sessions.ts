import { needyFirst } from "../../live/needs.ts";
import { isConnected, listSessions } from "../../live/sessions.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import { dim, type StyledSpan } from "../drawing/lines.ts";
import { remark } from "../drawing/paragraphs.ts";
import { sessionPage } from "../pages/session.ts";
import type { Folder, Item, ItemRow, ScreenContext } from "../parts.ts";

const NO_DAEMON = "Sessions connect to the daemon, which is not running. Run: hail daemon start";
const NONE = "No Claude Code, Codex, OpenCode or pi is connected. If one runs, see why with: hail sessions";

const STANDINGS: Partial<Record<LiveSession["state"], StyledSpan>> = {
  busy: { text: "◐ working", color: "yellow" },
  waiting: { text: "! needs you", color: "yellow", bold: true },
  failed: { text: "✗ failed", color: "red" },
};

function rowOf({ name, state, isShared, title, dir, seen }: LiveSession): ItemRow {
  const about = isShared ? title || dir : "not shared";
  return { title: name, detail: [STANDINGS[state] ?? dim(state), dim(` · ${about}`)], time: seen };
}

export function sessionItem(screen: ScreenContext, session: LiveSession): Item {
  return { key: session.id, row: () => rowOf(session), page: () => sessionPage(screen, session) };
}

export function sessionsFolder(screen: ScreenContext): Folder {
  const sessions = needyFirst(listSessions(screen.journal));
  const connected = sessions.filter(isConnected).length;
  const waiting = sessions.filter(({ state }) => state === "waiting").length;
  return {
    name: "Sessions",
    badge() {
      if (waiting > 0) return { text: `${waiting}!`, color: "yellow", bold: true };
      return connected > 0 ? dim(String(connected)) : undefined;
    },
    items: () => sessions.map((session) => sessionItem(screen, session)),
    remarks(isEmpty) {
      const words = !isDaemonRunning(screen.journal.home) ? NO_DAEMON : isEmpty && NONE;
      return words ? remark(words) : [];
    },
  };
}
