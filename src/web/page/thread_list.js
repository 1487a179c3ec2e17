// @ts-check
/** @import { SearchPage, ThreadsPage, WorkRow } from "../list_wire.ts" */
/** @import { Screen } from "./state.js" */

import { fetchJson, post } from "./api.js";
import { attempts, el, form, setText } from "./dom.js";
import { emptyNote, rowList, workRow } from "./rows.js";

const TYPING_MS = 250;
const ENOUGH_FOUND = 20;

/** @typedef {{ rows: readonly WorkRow[], hasMore: boolean }} Listing */

/** These are kept between visits, so that Back finds the list as it was. @type {Listing | undefined} */
let latest;
/** @type {(Listing & { id: string, text: string }) | undefined} */
let search;

/** The first page goes before the older rows, unless so much has happened that some may lie between. @param {ThreadsPage} page */
function takeFirstPage({ rows, hasMore }) {
  const oldest = rows.at(-1)?.last ?? 0;
  const joins = hasMore && latest?.rows.some(({ last = 0 }) => last >= oldest);
  const older = joins &&
    latest?.rows.filter(({ id, last = 0 }) => last < oldest && !rows.some((row) => row.id === id));
  latest = older && older.length > 0
    ? { rows: [...rows, ...older], hasMore: !!latest?.hasMore }
    : { rows, hasMore };
}

/** The threads that were opened, with their last message then. Only the first page hears that they are read. */
const opened = new Set();

/** @param {WorkRow} row */
const shownRow = (row) => workRow({ ...row, isUnread: row.isUnread && !opened.has(`${row.id} ${row.last}`) });

/** @param {string} host @returns {Screen} */
export function threadsScreen(host) {
  const list = rowList("Threads");
  const { problem, run } = attempts();
  const empty = emptyNote("No threads yet", "What you and your agents ask each other shows here.");
  const remark = el("p", { className: "remark", ariaLive: "polite" });
  const more = el("button", { hidden: true, onclick: () => run(search ? findMore : loadOlder) });
  const box = el("input", {
    type: "search",
    ariaLabel: "Search threads",
    placeholder: "Search threads",
    enterKeyHint: "search",
    autocapitalize: "off",
    value: search?.text ?? "",
  });
  const content = el(
    "main",
    { className: "stack" },
    form("search", () => box.blur(), box),
    list.element,
    empty,
    remark,
    problem,
    more,
  );
  let progress = "";

  function draw() {
    const listing = search ?? latest;
    list.draw(listing?.rows.map(shownRow) ?? []);
    empty.hidden = !!search || latest?.rows.length !== 0;
    more.hidden = !listing?.hasMore || progress !== "";
    setText(more, search ? "More results" : "Earlier threads");
    const isInVain = search && !search.hasMore && search.rows.length === 0;
    setText(remark, isInVain ? "No message has all these words." : progress);
  }

  async function loadOlder() {
    const before = latest?.rows.at(-1)?.last;
    /** @type {ThreadsPage} */
    const { rows, hasMore } = await fetchJson("threads", { before: String(before) });
    // The list may have started afresh in the meantime.
    if (latest && latest.rows.at(-1)?.last === before) latest = { rows: [...latest.rows, ...rows], hasMore };
    draw();
  }

  /** Follows whatever search is the current one, until that has more rows or has ended. */
  async function findMore() {
    let [followed, start] = [search, search?.rows.length ?? 0];
    try {
      while (search?.hasMore && content.isConnected) {
        if (search !== followed) [followed, start] = [search, 0];
        const current = search;
        if (current.rows.length >= start + ENOUGH_FOUND) return;
        progress ||= "Searching…";
        draw();
        const query = { id: current.id, text: current.text, from: `${current.rows.length}` };
        /** @type {SearchPage} */
        const { rows, hasMore, indexedShare } = await fetchJson("search", query);
        Object.assign(current, { rows: [...current.rows, ...rows], hasMore });
        progress = indexedShare === undefined
          ? ""
          : `Indexing the journal: ${Math.floor(100 * indexedShare)}%`;
      }
    } finally {
      progress = "";
      draw();
    }
  }

  list.element.onclick = ({ target }) => {
    const hash = target instanceof Element && target.closest("a")?.getAttribute("href");
    const row = (search ?? latest)?.rows.find((row) => workRow(row).href === hash);
    if (row) opened.add(`${row.id} ${row.last}`);
  };

  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const text = box.value.trim();
      if (text === search?.text) return;
      search = text ? { id: `${Math.random()}`, text, rows: [], hasMore: true } : undefined;
      draw();
      run(findMore);
    }, TYPING_MS);
  };

  return {
    heading: () => ["Threads", host],
    content,
    focus: () => ({ list: "threads" }),
    draw(frames) {
      for (const frame of frames) if (frame.kind === "threads") takeFirstPage(frame);
      draw();
    },
  };
}

/** The thread of the notices of ended tasks, as links to those tasks. @param {string} thread @returns {Screen} */
export function endedTasksScreen(thread) {
  const list = rowList("Ended tasks");
  const { problem, run } = attempts();

  /** @param {number} last Of the notices. */
  async function load(last) {
    list.draw((await fetchJson("ended-tasks")).rows.map(workRow));
    await post("mark-read", { marks: [{ thread, last }] });
  }

  return {
    heading: () => ["Ended tasks"],
    back: "#/threads",
    content: el("main", { className: "stack" }, list.element, problem),
    focus: () => ({ thread }),
    draw(frames) {
      const lines = frames.findLast((frame) => frame.kind === "lines");
      if (lines) run(() => load(lines.last));
    },
  };
}
