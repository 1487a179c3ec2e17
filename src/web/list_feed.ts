import { plainText } from "../base/text/plain_text.ts";
import { ENDED_TASKS_THREAD } from "../calls/tasks/end_notice.ts";
import { exactRequest } from "../decisions/question_files.ts";
import { isConnected, listSessions } from "../live/sessions.ts";
import { unreadEndOf } from "../store/live_sessions.ts";
import { noticesOnPage } from "../store/page_notices.ts";
import { type Question, readQuestion } from "../store/questions.ts";
import { questionFiles } from "./card_files.ts";
import type { ListedSession, ListFrame, PageNotice } from "./list_wire.ts";
import type { PageContext } from "./page_context.ts";
import { proseParts } from "./prose_parts.ts";
import { threadsPage } from "./thread_rows.ts";
import { shownFolder, shownOrigin } from "./transcript.ts";
import { localWork } from "./work_rows.ts";

/** The next ones come as these are dismissed. */
const NOTICES_AT_ONCE = 10;
/** A few things change with time alone, such as "writing". */
const REFRESH_MS = 15_000;
/** After a read, the feed rests for so many times as long as that took. So a long queue does not slow the daemon. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = 5000;

export interface ListFocus {
  /** `home` or `threads`. A page that names nothing gets the sessions. */
  readonly list?: string;
  readonly thread?: string;
  readonly session?: string;
}

function noticeOf(context: PageContext, { id, created, request: stored }: Question): PageNotice {
  const { journal } = context;
  const { title, body, origin, attachments } = exactRequest(journal, id) ?? stored;
  return {
    id,
    title: plainText(title),
    from: shownOrigin(context, origin),
    time: created,
    parts: proseParts(body),
    attachments: questionFiles(journal, id, attachments),
  };
}

/** The shared sessions, with the earlier conversations of each name. */
function listedSessions(context: PageContext): ListedSession[] {
  const { journal } = context;
  const names = new Set<string>();
  return listSessions(journal).flatMap((session) => {
    const { id, name, program, title, dir, thread, state, seen, isShared } = session;
    const isEarlier = names.has(name);
    names.add(name);
    if (!isShared) return [];
    const words = { name: plainText(name), title: plainText(title), dir: shownFolder(context, dir) };
    const unread = isConnected(session) ? unreadEndOf(journal, id) : undefined;
    return { id, ...words, program, thread, state, time: seen, isEarlier, unread };
  });
}

/** The lists of one page. While the journal does not change, a look costs two small queries. */
export class ListFeed {
  #version = "";
  #readAt = 0;
  #restsUntil = 0;
  #notices?: string;

  constructor(readonly context: PageContext, readonly focus: ListFocus) {}

  *#newNotices(): Generator<ListFrame> {
    const { journal } = this.context;
    // An ended task has a row, which says more than its notice.
    const ids = noticesOnPage(journal, ENDED_TASKS_THREAD);
    if (ids.join() === this.#notices) return;
    this.#notices = ids.join();
    const notices = ids.slice(0, NOTICES_AT_ONCE).flatMap((id) => readQuestion(journal, id) ?? []);
    yield {
      kind: "notices",
      notices: notices.map((notice) => noticeOf(this.context, notice)),
      count: ids.length,
    };
  }

  *#frames(): Generator<ListFrame> {
    const { context: { journal }, focus: { list, thread, session } } = this;
    if (list === "home") {
      yield { kind: "home", work: localWork(journal) };
      yield* this.#newNotices();
    }
    if (list === "threads") yield { kind: "threads", ...threadsPage(journal) };
    else if (!thread && !session) {
      const sessions = listedSessions(this.context);
      yield { kind: "sessions", sessions: list === "home" ? sessions.filter(isConnected) : sessions };
    }
    const last = session ? unreadEndOf(journal, session) : undefined;
    if (session && last !== undefined) yield { kind: "unread", session, last };
  }

  read(): ListFrame[] {
    const { journal } = this.context;
    const [version, now] = [`${journal.dataVersion()} ${journal.changes()}`, performance.now()];
    if (now < this.#restsUntil || (version === this.#version && now - this.#readAt < REFRESH_MS)) return [];
    const frames = [...this.#frames()];
    [this.#version, this.#readAt] = [version, now];
    this.#restsUntil = now + Math.min(REST_FACTOR * (performance.now() - now), LONGEST_REST_MS);
    return frames;
  }
}
