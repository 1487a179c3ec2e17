// @ts-check
/** @import { Card } from "../wire.ts" */

import { post } from "./api.js";
import { arrange, attempts, el, form, setText, tapGuard } from "./dom.js";
import { prose, verbatim } from "./prose.js";
import { state } from "./state.js";
import { ago, timeLeft } from "./times.js";
import { typingBox } from "./typing.js";

/** @param {Card} card @param {{ choice: number } | { text: string } | { declines: true }} reaction */
async function react({ id, kind }, reaction) {
  state.answered.add(id);
  if (kind === "question") return void await post("answer", { id, ...reaction });
  const { thread } = await post("declines" in reaction ? "deny" : "approve", { id });
  if (thread) location.hash = `#/threads/${thread}`;
}

/** @param {Card["attachments"][number]} file */
function download({ name, size, url }) {
  const detail = el("span", { className: "detail" }, ` ${Math.ceil(size / 1024)} KiB`);
  return el("a", { className: "file", href: url, download: name }, el("span", {}, name), detail);
}

/** @param {Card} card @param {ReturnType<typeof attempts>["run"]} run */
function answerForm(card, run) {
  const properties = { ariaLabel: "Your answer", placeholder: "Type an answer" };
  const { box, send } = typingBox(`answer ${card.id}`, properties);
  const submit = () => run(() => send((text) => react(card, { text })));
  return form("entry", submit, box, el("button", {}, "Answer"));
}

/** @param {Card} card */
function cardView(card) {
  const { title, from, body, isApproval, choices, allowsText, attachments } = card;
  const { problem, run } = attempts();
  const time = el("span", { ariaLive: "off" });
  const buttons = choices.map(({ label, style = "" }, choice) =>
    el("button", { className: style, onclick: () => run(() => react(card, { choice })) }, label)
  );
  const no = el("button", { className: isApproval ? "danger" : "quiet" }, isApproval ? "Deny" : "Decline");
  no.onclick = () => run(() => react(card, { declines: true }));
  const element = el(
    "article",
    { className: "stack card", ariaLabel: title || "Question" },
    el("p", { className: "kicker" }, el("strong", {}, isApproval ? "Approval" : "Question"), time),
    title && el("h2", { dir: "auto" }, title),
    el("p", { className: "detail" }, `From ${from}`),
    // What is approved is shown exactly.
    body && (isApproval ? verbatim(body) : prose(body)),
    ...attachments.map(download),
    isApproval && choices.length === 0 &&
      el("p", { className: "detail" }, "This cannot be approved from a phone."),
    isApproval
      ? el("div", { className: "verdict" }, no, ...buttons)
      : buttons.length > 0 && el("div", { className: "stack tight" }, ...buttons),
    allowsText && answerForm(card, run),
    !isApproval && no,
    problem,
  );
  return { element, time };
}

export function cardList() {
  const element = el("section", { className: "stack", ariaLabel: "Waiting for you", ariaLive: "polite" });
  /** @type {Map<string, ReturnType<typeof cardView>>} */
  let views = new Map();
  const hold = tapGuard((isHeld) => {
    for (const button of element.querySelectorAll("button")) button.disabled = isHeld;
  });

  /** @param {readonly (Card & { deadline?: number })[]} cards */
  function draw(cards) {
    views = new Map(cards.map((card) => {
      const view = views.get(card.id) ?? cardView(card);
      setText(view.time, card.deadline ? timeLeft(card.deadline) : ago(card.created));
      return [card.id, view];
    }));
    if (arrange(element, [...views.values()].map((view) => view.element))) hold();
  }
  return { element, draw };
}
