// @ts-check
/** @import { Card, CardFate } from "../card_wire.ts" */

import { unapproved } from "./ask_draft.js";
import { TICKED } from "./card_answers.js";
import { ANSWER, endedCard, typedFor } from "./card_fate.js";
import { cardView } from "./card_view.js";
import { arrange, el, setText, tapGuard } from "./dom.js";
import { draftsAfter, dropDraft } from "./drafts.js";
import { state } from "./state.js";
import { ago, timeLeft } from "./times.js";
import { UNAPPROVED } from "./typing.js";

/** @param {string} id */
const holdsWords = (id) => typedFor(id).trim() !== "" || unapproved(id) !== undefined;

/**
 * The cards that wait. One that ends with words in it, or just as the person answers, leaves a note in its place.
 * @param {object} options
 * @param {boolean} [options.isForAll] It also has the notes of cards that ended while it was not in view.
 * @param {string} [options.only] The one card of a screen, which leaves a note however it ends.
 * @param {(fate: CardFate) => void} [options.onFate]
 */
export function cardList({ isForAll = false, only, onFate } = {}) {
  const element = el("section", { className: "stack", ariaLabel: "Waiting for you", ariaLive: "polite" });
  /** A note has no `time`. @type {Map<string, { element: HTMLElement, time?: HTMLElement }>} */
  let views = new Map();
  /** @type {Map<string, "sending" | "sent" | "failed">} */
  const answers = new Map();
  /** @type {readonly (Card & { deadline?: number })[]} */
  let latest = [];
  const hold = tapGuard((isHeld) => {
    for (const button of element.querySelectorAll("button")) button.disabled = isHeld;
  });

  /** @param {Card & { deadline?: number }} card */
  function waitingView(card) {
    const known = views.get(card.id);
    const { element, time } = known?.time ? { ...known, time: known.time } : cardView(card, {
      onMove: hold,
      onAnswer: (state) => (answers.set(card.id, state), draw(latest)),
    });
    setText(time, card.deadline ? timeLeft(card.deadline) : ago(card.created));
    return { element, time };
  }

  /** @param {string} id */
  function endedView(id) {
    const [known, answer] = [views.get(id), answers.get(id)];
    // The card stays until it is known whether the answer counted.
    if (answer === "sending") return known;
    if (id !== only && answer !== "failed" && !holdsWords(id)) return undefined;
    return known && !known.time ? known : {
      element: endedCard(id, {
        isAlone: id === only,
        onFate: (fate) => (onFate?.(fate), hold(), draw(latest)),
        onDismiss: () => (answers.delete(id), draw(latest)),
      }),
    };
  }

  /** @param {readonly (Card & { deadline?: number })[]} cards */
  function draw(cards) {
    latest = cards;
    if (!state.waiting) return;
    const hasEnded = (/** @type {string} */ id) => !state.waiting?.some((card) => card.id === id);
    draftsAfter(TICKED).filter(hasEnded).forEach((id) => dropDraft(TICKED + id));
    const others = only ? [only] : isForAll ? [ANSWER, UNAPPROVED].flatMap(draftsAfter) : [];
    const ids = new Set([...views.keys(), ...others.filter(hasEnded), ...cards.map(({ id }) => id)]);
    views = new Map([...ids].flatMap((id) => {
      const card = cards.find((card) => card.id === id);
      const view = card ? waitingView(card) : hasEnded(id) && endedView(id);
      return view ? [[id, view]] : [];
    }));
    if (arrange(element, [...views.values()].map((view) => view.element))) hold();
  }
  return { element, draw };
}
