// @ts-check
/** @import { ListedSession } from "../list_wire.ts" */
/** @import { Row } from "./rows.js" */
/** @import { Screen } from "./state.js" */

import { el } from "./dom.js";
import { emptyNote, rowGroup } from "./rows.js";
import { state, waitingIn } from "./state.js";

const BADGES = {
  idle: "Ready",
  busy: "Working",
  failed: "Failed",
  held: "Held",
  offline: "Offline",
  ended: "Ended",
  asking: "Needs you",
};

/** @param {ListedSession} session @returns {Row} */
export function sessionRow(session) {
  const { id, name, program, title, dir, thread, time, isEarlier, unread } = session;
  const isAsking = !isEarlier && waitingIn(thread).length > 0;
  const tone = session.state === "waiting" || isAsking ? "asking" : session.state;
  return {
    key: id,
    href: `#/sessions/${encodeURIComponent(id)}`,
    title: name,
    tone,
    badge: BADGES[tone],
    detail: state.previews.get(id) || title || dir,
    facts: [program],
    time,
    isUnread: unread !== undefined,
  };
}

/** @param {string} host @returns {Screen} */
export function sessionsScreen(host) {
  const [live, over] = [rowGroup("Live"), rowGroup("Earlier")];
  const command = el("code", {}, "hail sessions share NAME");
  const empty = emptyNote("No session is shared", "Start your agent in a terminal, and run ", command, ".");
  return {
    heading: () => ["Sessions", host],
    content: el("main", { className: "stack" }, live.element, over.element, empty),
    draw() {
      const rows = state.sessions?.map(sessionRow) ?? [];
      const isOver = (/** @type {Row} */ { tone }) => tone === "ended" || tone === "offline";
      empty.hidden = state.sessions?.length !== 0;
      live.draw(rows.filter((row) => !isOver(row)));
      over.draw(rows.filter(isOver));
    },
  };
}
