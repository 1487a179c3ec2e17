// What the page's lists ask for besides their stream: older threads, a search, the other machines, and marks.

import { pause } from "../base/async.ts";
import { isObject, type JsonObject, listAt, stringAt } from "../base/text/json.ts";
import { plainText } from "../base/text/plain_text.ts";
import { bestPassage } from "../base/text/search_words.ts";
import type { Journal } from "../store/journal.ts";
import { markSessionRead, readSession, unreadEndOf } from "../store/live_sessions.ts";
import { isOnPage, takeOffPage } from "../store/page_notices.ts";
import { readQuestion } from "../store/questions.ts";
import { readHit, ThreadSearch } from "../store/search/thread_search.ts";
import { markCardSeen, markSeen, namedThreads } from "../store/thread_lists.ts";
import type { SearchPage, WorkRow } from "./list_wire.ts";
import { OtherMachines } from "./other_machines.ts";
import type { PageContext } from "./page_context.ts";
import { gistOf } from "./prose_parts.ts";
import { countIn } from "./requests.ts";
import { ROWS_A_PAGE, threadRows, threadsPage } from "./thread_rows.ts";
import { toldOfRows } from "./work_rows.ts";

/** The daemon hears nothing during a step, so each is short. */
const STEP_BYTES = 100_000;
/** A request searches for this long, and the page then asks again. So a search ends when nobody wants it. */
const SEARCH_MS = 300;
const MOST_SEARCHES = 8;
const LONGEST_SEARCH = 200;
const PASSAGE_CHARACTERS = 100;

/** None if the session has been pruned. */
function sessionRows(journal: Journal, id: string, time: number | undefined): WorkRow[] {
  const session = readSession(journal, id);
  if (!session) return [];
  const who = plainText(session.name);
  return [{ id, isSession: true, title: session.title || who, who, time, badge: "Session", tone: "idle" }];
}

export class ListRequests {
  readonly #machines: OtherMachines;
  readonly #closing = new AbortController();
  /** By the id that a page made up, and the words. */
  readonly #searches = new Map<string, ThreadSearch>();

  constructor(readonly context: PageContext) {
    this.#machines = new OtherMachines(context);
  }

  async #search(query: URLSearchParams): Promise<SearchPage> {
    const { journal } = this.context;
    const { signal } = this.#closing;
    const [text, from] = [(query.get("text") ?? "").slice(0, LONGEST_SEARCH), countIn(query, "from") ?? 0];
    const key = `${query.get("id")} ${text}`;
    const search = this.#searches.get(key) ?? new ThreadSearch(journal, { text, stepBytes: STEP_BYTES });
    this.#searches.delete(key);
    this.#searches.set(key, search);
    if (this.#searches.size > MOST_SEARCHES) this.#searches.delete(this.#searches.keys().next().value!);
    const [end, wanted] = [performance.now() + SEARCH_MS, from + ROWS_A_PAGE];
    while (!search.isDone && search.found.size < wanted && performance.now() < end) {
      search.step();
      await pause(0, signal);
      if (signal.aborted) return { rows: [], hasMore: true };
    }
    const rows = [...search.found.values()].slice(from, wanted).flatMap((hit) => {
      const said = readHit(journal, hit);
      const detail = gistOf(bestPassage(said?.text ?? "", search.words, PASSAGE_CHARACTERS));
      const places = hit.isInSession
        ? sessionRows(journal, hit.place, said?.ts)
        : threadRows(journal, namedThreads(journal, [hit.place]));
      return places.map((row) => ({ ...row, detail, found: hit.id }));
    });
    return { rows, hasMore: !search.isDone || search.found.size > wanted, indexedShare: search.indexedShare };
  }

  /** Undefined for a path that is not one of these. */
  async get(path: string, query: URLSearchParams): Promise<object | undefined> {
    const { journal } = this.context;
    if (path === "/api/threads") return threadsPage(journal, countIn(query, "before"));
    if (path === "/api/search") return await this.#search(query);
    if (path === "/api/ended-tasks") return { rows: toldOfRows(journal), hasMore: false };
    if (path === "/api/hosts") return this.#machines.report();
    if (path === "/api/far-task") {
      return await this.#machines.task(query.get("host") ?? "", query.get("id") ?? "");
    }
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#machines.close();
  }
}

function dismissNotice(journal: Journal, id: string): void {
  const notice = isOnPage(journal, id) && readQuestion(journal, id);
  takeOffPage(journal, id);
  if (notice) markCardSeen(journal, notice.thread);
}

/** A session's screen shows all that its thread has. */
function markSessionAndThread(journal: Journal, id: string, last: number): void {
  markSessionRead(journal, id, last);
  const session = readSession(journal, id);
  if (!session?.isShared || session.state === "busy" || unreadEndOf(journal, id) !== undefined) return;
  markSeen(journal, session.thread, Number.MAX_SAFE_INTEGER);
}

/** Each mark names a notice, or a thread or session and the last of it that the person was shown. */
export function clearMarks(journal: Journal, body: JsonObject): void {
  journal.transaction(() => {
    for (const mark of listAt(body, "marks").filter(isObject)) {
      const [notice, thread, session] = ["notice", "thread", "session"].map((key) => stringAt(mark, key));
      if (notice) dismissNotice(journal, notice);
      if (typeof mark.last !== "number") continue;
      if (thread) markSeen(journal, thread, mark.last);
      if (session) markSessionAndThread(journal, session, mark.last);
    }
  });
}
