// @ts-check
// The ways to answer a question: a choice, several, typed words, or none.
/** @import { Card, CardChoice } from "../card_wire.ts" */

import { ANSWER } from "./card_fate.js";
import { el, fill, form } from "./dom.js";
import { dropDraft, keepDraft, readDraft } from "./drafts.js";
import { typingBox } from "./typing.js";

/** @typedef {{ choice: number } | { choices: number[], text: string } | { text: string } | { declines: true }} Reaction */

/** Followed by a card's id, the key of its ticked choices. */
export const TICKED = "ticked ";

/** @param {CardChoice} choice */
function choiceWords({ label, description }) {
  return [
    el("strong", { dir: "auto" }, label),
    description && el("span", { className: "detail", dir: "auto" }, description),
  ];
}

/** @param {Card} card */
function tickList({ id, choices }) {
  const kept = readDraft(TICKED + id, /** @type {number[]} */ ([]));
  const boxes = choices.map((_, i) => el("input", { type: "checkbox", checked: kept.includes(i) }));
  const ticked = () => boxes.flatMap(({ checked }, i) => checked ? i : []);
  const rows = choices.map((choice, i) =>
    el("label", { className: "option" }, boxes[i], ...choiceWords(choice))
  );
  const element = el("div", { className: "rows", role: "group", ariaLabel: "Choose any" }, ...rows);
  element.onchange = () => ticked().length > 0 ? keepDraft(TICKED + id, ticked()) : dropDraft(TICKED + id);
  return { element, ticked };
}

/** @param {Card} card @param {(reaction: Reaction) => void} react @param {() => void} onMove Buttons have moved. */
export function answerControls(card, react, onMove) {
  const { id, choices, allowsSeveral, allowsText } = card;
  const placeholder = allowsSeveral
    ? "Anything else"
    : choices.length > 0
    ? "Or type here"
    : "Type an answer";
  const { box } = typingBox(ANSWER + id, { ariaLabel: "Your answer", placeholder, required: !allowsSeveral });
  const doubt = el("div", {
    className: "stack tight doubt",
    role: "group",
    ariaLabel: "You also typed",
    hidden: true,
  });
  const ticks = allowsSeveral ? tickList(card) : undefined;
  box.addEventListener("input", () => doubt.hidden = true);

  /** An answer is a choice or words. Where there are both, the person says which counts. @param {Reaction} reaction @param {string} [label] */
  function tap(reaction, label) {
    if (box.value.trim() === "") return react(reaction);
    const both = () => react({ text: `${label}\n\n${box.value}` });
    fill(
      doubt,
      el("p", { role: "alert" }, "You have also typed an answer."),
      label && el("button", { className: "primary", onclick: both }, "Send both, as text"),
      el(
        "button",
        { onclick: () => react(reaction) },
        label ? `Send only “${label}”` : "Decline anyway",
      ),
    );
    doubt.hidden = false;
    doubt.scrollIntoView({ block: "nearest" });
    onMove();
  }

  const buttons = choices.map((choice, i) => {
    const className = `${choice.style ?? ""} ${
      choices.some(({ description }) => description) ? "described" : ""
    }`;
    return el(
      "button",
      { className, onclick: () => tap({ choice: i }, choice.label) },
      ...choiceWords(choice),
    );
  });
  const submit = () => react(ticks ? { choices: ticks.ticked(), text: box.value } : { text: box.value });
  return [
    ticks?.element ?? (buttons.length > 0 && el("div", { className: "stack tight" }, ...buttons)),
    allowsText && form("entry", submit, box, el("button", { className: ticks ? "primary" : "" }, "Answer")),
    doubt,
    el("button", { className: "quiet", onclick: () => tap({ declines: true }) }, "Decline"),
  ];
}
