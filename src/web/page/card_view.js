// @ts-check
/** @import { Card, CardFile } from "../card_wire.ts" */
/** @import { Reaction } from "./card_answers.js" */

import { post } from "./api.js";
import { editAgain, forgetUnapproved } from "./ask_draft.js";
import { answerControls } from "./card_answers.js";
import { addressOf, ANSWER, fetchFate } from "./card_fate.js";
import { attempts, el, setText } from "./dom.js";
import { dropDraft } from "./drafts.js";
import { partsView } from "./parts.js";
import { state } from "./state.js";

/** How often a prepared request is asked whether it could still run. */
const CHECK_MS = 10_000;

/** @param {Card} card @param {Reaction} reaction */
async function send({ id, kind }, reaction) {
  const isNo = "declines" in reaction;
  state.answered.add(id);
  const { thread } = await post(kind === "question" ? "answer" : isNo ? "deny" : "approve", {
    id,
    ...reaction,
  });
  dropDraft(ANSWER + id);
  if (isNo) return editAgain(id);
  forgetUnapproved(id);
  if (thread) location.hash = addressOf(thread);
}

/** A download, with its picture if it is one. @param {CardFile} file */
export function fileLink({ name, size, url, isImage }) {
  const detail = el("span", { className: "detail" }, ` ${Math.ceil(size / 1024)} KiB`);
  const link = el("a", { className: "file", href: url, download: name }, el("span", {}, name), detail);
  return isImage
    ? el("div", { className: "picture" }, el("img", { loading: "lazy", src: url, alt: name }), link)
    : link;
}

/** @param {Card} card @param {(reaction: Reaction) => void} react @param {() => void} onMove */
function verdictControls({ id, kind, choices, parts }, react, onMove) {
  const buttons = choices.map(({ label, style = "" }, choice) =>
    el("button", { className: style, inert: kind === "approval", onclick: () => react({ choice }) }, label)
  );
  const deny = el("button", { className: "danger", onclick: () => react({ declines: true }) }, "Deny");
  const note = el(
    "p",
    { className: "obstacle" },
    choices.length === 0 && "This cannot be approved from a phone.",
  );
  // All else that is approved stands above a file's lines, so the buttons need not wait at their end.
  const isAboutFile = parts.filter(({ kind }) => kind === "file" || kind === "diff").length === 1;
  const verdict = el("div", { className: isAboutFile ? "verdict in-view" : "verdict" }, deny, ...buttons);

  async function check() {
    if (kind !== "approval" || buttons.length === 0) return;
    const fate = document.hidden ? undefined : await fetchFate(id);
    for (const button of buttons) button.inert = false;
    const words = fate?.obstacle ? `This cannot run: ${fate.obstacle}` : "";
    if (!fate || words === note.textContent) return;
    setText(note, words);
    for (const button of buttons) button.hidden = words !== "";
    onMove();
  }
  const keepChecking = () =>
    check().then(() => setTimeout(() => verdict.isConnected && keepChecking(), CHECK_MS));
  if (kind === "approval") keepChecking();
  return { controls: [note, verdict], check };
}

/**
 * @param {Card} card
 * @param {object} list
 * @param {() => void} list.onMove Buttons have changed places.
 * @param {(state: "sending" | "sent" | "failed") => void} list.onAnswer
 */
export function cardView(card, { onMove, onAnswer }) {
  const { title, from, parts, isApproval, attachments } = card;
  const { problem, run } = attempts();
  const time = el("span", { ariaLive: "off" });
  /** @param {Reaction} reaction */
  const react = (reaction) =>
    run(async () => {
      onAnswer("sending");
      try {
        await send(card, reaction);
      } catch (error) {
        onAnswer("failed");
        verdict?.check();
        throw error;
      }
      onAnswer("sent");
    });
  const verdict = isApproval ? verdictControls(card, react, onMove) : undefined;
  const element = el(
    "article",
    { className: "stack card", ariaLabel: title || "Question" },
    el("p", { className: "kicker" }, el("strong", {}, isApproval ? "Approval" : "Question"), time),
    title && el("h2", { dir: "auto" }, title),
    el("p", { className: "detail" }, `From ${from}`),
    parts.length > 0 && partsView(parts, { isWhole: isApproval }),
    ...attachments.map(fileLink),
    ...verdict?.controls ?? answerControls(card, react, onMove),
    problem,
  );
  // A picture that arrives pushes the buttons down.
  element.addEventListener("load", onMove, true);
  return { element, time };
}
