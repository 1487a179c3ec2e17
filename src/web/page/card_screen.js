// @ts-check
/** @import { Screen } from "./state.js" */

import { cardList } from "./cards.js";
import { el } from "./dom.js";
import { state } from "./state.js";

/** One card, or what became of it. @param {string} id @returns {Screen} */
export function cardScreen(id) {
  /** An approval's card has another id while somebody is asking about it. */
  let waitsAs = id;
  const waiting = () => state.waiting?.filter((card) => card.id === id || card.id === waitsAs);
  const draw = () => cards.draw(waiting() ?? []);
  const cards = cardList({
    only: id,
    onFate(fate) {
      waitsAs = fate.waitsAs ?? id;
      draw();
    },
  });
  return {
    heading: () => [
      id.startsWith("a-") || waiting()?.[0]?.isApproval
        ? "Approval"
        : waiting()?.length
        ? "Question"
        : "Card",
    ],
    back: "#/",
    content: el("main", {}, cards.element),
    draw,
  };
}
