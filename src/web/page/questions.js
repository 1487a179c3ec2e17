// @ts-check
/** @import { Screen } from "./state.js" */

import { cardList } from "./cards.js";
import { el } from "./dom.js";
import { emptyNote } from "./rows.js";
import { state } from "./state.js";

/** @param {string} host @returns {Screen} */
export function questionsScreen(host) {
  const cards = cardList();
  const empty = emptyNote("Nothing waits for you", "Your agents’ questions and approvals show here.");
  return {
    heading: () => ["Questions", host],
    content: el("main", {}, cards.element, empty),
    draw() {
      empty.hidden = state.waiting?.length !== 0;
      cards.draw(state.waiting ?? []);
    },
  };
}
