// @ts-check
/** @import { Screen } from "./state.js" */

import { cardList } from "./cards.js";
import { el } from "./dom.js";
import { emptyNote, rowList } from "./rows.js";
import { sessionRow } from "./session_list.js";
import { alertsOffer } from "./settings.js";
import { state } from "./state.js";

/** @param {string} host @returns {Screen} */
export function homeScreen(host) {
  const cards = cardList();
  const sessions = rowList("Sessions");
  const empty = emptyNote("Nothing waits for you", "Your agents’ questions and their work show here.");
  return {
    heading: () => ["Home", host],
    content: el("main", { className: "stack" }, alertsOffer(), cards.element, sessions.element, empty),
    draw() {
      empty.hidden = state.waiting?.length !== 0 || state.sessions?.length !== 0;
      cards.draw(state.waiting ?? []);
      sessions.draw((state.sessions ?? []).map(sessionRow));
    },
  };
}
