// @ts-check
/** @import { Screen } from "./state.js" */

import { cardList } from "./cards.js";
import { el } from "./dom.js";
import { emptyNote } from "./rows.js";
import { state } from "./state.js";

/** @param {string} id @returns {Screen} */
export function cardScreen(id) {
  const cards = cardList();
  const gone = emptyNote("This no longer waits for you", "It was answered, or its time ran out.");
  return {
    heading: () => ["Waiting for you"],
    back: "#/",
    content: el("main", {}, cards.element, gone),
    draw() {
      const waiting = state.waiting?.filter((card) => card.id === id);
      gone.hidden = waiting?.length !== 0;
      cards.draw(waiting ?? []);
    },
  };
}
