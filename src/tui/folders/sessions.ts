import { LIVE_PREFIX } from "../../config/names.ts";
import { canBeAsked, isConnected, listSessions } from "../../live/sessions.ts";
import { entryOf, LiveDraft, type TranscriptEntry } from "../../live/transcript.ts";
import { EventFollower, seqsAfter } from "../../store/events.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import { dim } from "../drawing/lines.ts";
import { type Paragraph, remark } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import { arriving, speaker, turn, Turns, YOU } from "../pages/turns.ts";
import type { Folder, ItemRow, Page, ScreenContext } from "../parts.ts";
import { composer } from "../prompts/composer.ts";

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

const NOT_SHARED = "This session is not shared. In its terminal, type: /hail connect";

function entryTurn({ ts, role, text, ending }: TranscriptEntry, name: string, now: number): Paragraph[] {
  if (role === "user") return turn([YOU], stamp(ts, now), text);
  if (role === "assistant") return turn([speaker(name)], stamp(ts, now), text);
  const isProblem = ending === "problem";
  return turn([{ text: role, color: isProblem ? "red" : "blue" }], stamp(ts, now), text, { dim: !isProblem });
}

function sessionPage(screen: ScreenContext, { id, name }: LiveSession): Page {
  const { journal } = screen;
  const draft = new LiveDraft(screen.environment, id, () => screen.update());
  const current = (): LiveSession | undefined => listSessions(journal).find((session) => session.id === id);
  const turns = new Turns((seq) =>
    new EventFollower(journal, { session: id }, seq - 1).read(1).flatMap((event) =>
      entryTurn(entryOf(event), name, journal.clock.now())
    )
  );
  const prompt = (): void => screen.ask(composer(screen, { agent: LIVE_PREFIX + name }));
  return {
    key: id,
    title: name,
    follows: true,
    open: () => "end",
    content() {
      const { state = "ended", isShared = true } = current() ?? {};
      if (!isShared) return [remark(NOT_SHARED)];
      const cursor = (): number => turns.ids.at(-1) ?? 0;
      turns.append(seqsAfter(journal, id, cursor()));
      if (state !== "busy") return turns.followedBy(remark(`(${state})`));
      return turns.followedBy(arriving(name, "working", draft.after(cursor())));
    },
    actions() {
      const session = current();
      const isReachable = session && canBeAsked(session);
      return isReachable ? [{ keys: ["r", "i"], label: "reply", needsPage: true, run: prompt }] : [];
    },
    close: () => draft.close(),
  };
}
