// @ts-check
/** @import { HostsReport, PageNotice, WorkSections } from "../list_wire.ts" */
/** @import { Row } from "./rows.js" */
/** @import { Screen } from "./state.js" */

import { fetchJson, post } from "./api.js";
import { cardList } from "./cards.js";
import { attempts, el } from "./dom.js";
import { polling } from "./hosts.js";
import { noticeList } from "./notices.js";
import { emptyNote, rowGroup, workRow } from "./rows.js";
import { sessionRow } from "./session_list.js";
import { alertsOffer } from "./settings.js";
import { state } from "./state.js";

const HOSTS_MS = { asking: 500, answered: 31_000 };
const NO_WORK = { waiting: [], running: [], ended: [] };

/** Kept between visits, so that Back finds the screen as it was. */
const known = {
  /** @type {WorkSections | undefined} */
  work: undefined,
  /** @type {{ notices: readonly PageNotice[], count: number }} */
  notices: { notices: [], count: 0 },
  /** @type {HostsReport} */
  hosts: { work: NO_WORK, unreached: [], isAsking: false },
};

/** @param {Row} a @param {Row} b */
const newestFirst = (a, b) => (b.time ?? 0) - (a.time ?? 0);

function sortedRows() {
  const sessions = (state.sessions ?? []).map(sessionRow);
  /** @param {(row: Row) => boolean} isWanted */
  const take = (isWanted) => sessions.filter(isWanted);
  /** @param {keyof WorkSections} name */
  const work = (name) => [...(known.work ?? NO_WORK)[name], ...known.hosts.work[name]].map(workRow);
  const ended = [
    ...take(({ tone, isUnread }) => tone === "failed" || tone === "held" || (tone === "idle" && !!isUnread)),
    ...work("ended"),
  ]
    .sort(newestFirst);
  return {
    "Needs you": [...take(({ tone }) => tone === "asking"), ...work("waiting")],
    "Running": [...take(({ tone }) => tone === "busy"), ...work("running")],
    "Finished since you looked": ended.filter(({ isUnread }) => isUnread),
    "Ready for a prompt": take(({ tone, isUnread }) => tone === "idle" && !isUnread),
    "Finished": ended.filter(({ isUnread }) => !isUnread),
    "Not reached": known.hosts.unreached.map(({ host, problem }) => (
      { key: host + problem, title: host, badge: "", tone: "ended", detail: problem, facts: [] }
    )),
  };
}

function markAllRead() {
  const marks = [
    ...(known.work?.ended ?? []).filter(({ isUnread }) => isUnread).map(({ id, last }) => ({
      thread: id,
      last,
    })),
    ...(state.sessions ?? []).map(({ id, unread }) => ({ session: id, last: unread })),
  ];
  return post("mark-read", { marks });
}

/** What needs the person, then what is running, then what has finished. @param {string} host @returns {Screen} */
export function homeScreen(host) {
  const [cards, notices] = [cardList({ isForAll: true }), noticeList()];
  const { problem, run } = attempts();
  const markRead = el("button", { className: "quiet", onclick: () => run(markAllRead) }, "Mark read");
  const groups = new Map(
    Object.keys(sortedRows()).map((
      title,
    ) => [title, rowGroup(title, ...title.endsWith("looked") ? [markRead] : [])]),
  );
  const [needs, ...others] = [...groups.values()].map(({ element }) => element);
  const empty = emptyNote("Nothing waits for you", "Your agents’ questions and their work show here.");
  const content = el(
    "main",
    { className: "stack home" },
    cards.element,
    needs,
    notices.element,
    alertsOffer(),
    empty,
    ...others,
    problem,
  );

  function drawAll() {
    const rows = sortedRows();
    cards.draw(state.waiting ?? []);
    notices.draw(known.notices.notices, known.notices.count);
    for (const [title, listed] of Object.entries(rows)) groups.get(title)?.draw(listed);
    empty.hidden = !known.work || state.waiting?.length !== 0 ||
      rows["Needs you"].length + known.notices.count > 0;
    empty.classList.toggle("brief", Object.values(rows).some(({ length }) => length > 0));
  }

  const watchHosts = polling(content, async () => {
    known.hosts = await fetchJson("hosts");
    drawAll();
    return known.hosts.isAsking ? HOSTS_MS.asking : HOSTS_MS.answered;
  });

  return {
    heading: () => ["Home", host],
    content,
    focus: () => ({ list: "home" }),
    draw(frames) {
      for (const frame of frames) {
        if (frame.kind === "home") known.work = frame.work;
        if (frame.kind === "notices") known.notices = frame;
      }
      drawAll();
      // The hosts come after the first frames, so that they hold up nothing.
      if (frames.length > 0) watchHosts();
    },
  };
}
