// @ts-check
/** @import { SessionRow } from "../wire.ts" */
/** @import { Row } from "./rows.js" */
/** @import { Screen } from "./state.js" */

import { el } from "./dom.js";
import { emptyNote, rowList } from "./rows.js";
import { state, waitingIn } from "./state.js";

const BADGES = {
  idle: "Ready",
  busy: "Working",
  failed: "Failed",
  offline: "Offline",
  ended: "Ended",
  asking: "Needs you",
};

/** @param {SessionRow} session @returns {Row} */
export function sessionRow(session) {
  const tone = session.state === "waiting" || waitingIn(session.thread).length > 0 ? "asking" : session.state;
  return {
    href: `#/sessions/${encodeURIComponent(session.id)}`,
    title: session.name,
    tone,
    badge: BADGES[tone],
    detail: state.previews.get(session.id) || session.dir,
  };
}

/** @param {string} host @returns {Screen} */
export function sessionsScreen(host) {
  const list = rowList("Sessions");
  const command = el("code", {}, "hail sessions share NAME");
  const empty = emptyNote("No session is shared", "Start your agent in a terminal, and run ", command, ".");
  return {
    heading: () => ["Sessions", host],
    content: el("main", {}, list.element, empty),
    draw() {
      empty.hidden = state.sessions?.length !== 0;
      list.draw((state.sessions ?? []).map(sessionRow));
    },
  };
}
