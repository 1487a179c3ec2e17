// @ts-check
// What became of a card.
/** @import { CardFate } from "../card_wire.ts" */

import { fetchJson } from "./api.js";
import { editAgain, forgetUnapproved, unapproved } from "./ask_draft.js";
import { codeView } from "./code.js";
import { el, fill } from "./dom.js";
import { dropDraft, readDraft } from "./drafts.js";
import { state } from "./state.js";

/** Followed by a card's id, the key of its typed answer. */
export const ANSWER = "answer ";
const AGAIN_MS = 1000;

/** Undefined if hail cannot be reached. @param {string} id @returns {Promise<CardFate | undefined>} */
export function fetchFate(id) {
  return fetchJson(`cards/${encodeURIComponent(id)}`).catch(() => undefined);
}

/** Where a thread is read: in its live session, if it has one. @param {string} thread */
export function addressOf(thread) {
  const session = state.sessions?.find((session) => session.thread === thread);
  return session ? `#/sessions/${encodeURIComponent(session.id)}` : `#/threads/${thread}`;
}

/** @param {string} id */
export const typedFor = (id) => readDraft(ANSWER + id, { text: "" }).text;

/** @param {string} id */
function forgetWords(id) {
  dropDraft(ANSWER + id);
  forgetUnapproved(id);
}

/**
 * Stands in for a card that waits no more, with the words that it would have taken with it. It stays hidden until the
 * daemon has said how the card ended.
 * @param {string} id
 * @param {object} listener
 * @param {(fate: CardFate) => void} listener.onFate Called once words that have served are forgotten.
 * @param {() => void} listener.onDismiss
 * @param {boolean} listener.isAlone On a screen of its own, there is nothing to dismiss but words.
 */
export function endedCard(id, { onFate, onDismiss, isAlone }) {
  const element = el("article", { className: "stack ended-card", hidden: true });
  let shown = "";

  /** @param {CardFate} fate */
  function show(fate) {
    const { title, words, waitsAs, hasRun, thread } = fate;
    const [typed, message] = [typedFor(id), unapproved(id)?.text];
    const text = typed || message;
    const dismiss = el("button", { onclick: () => (forgetWords(id), show(fate), onDismiss()) }, "Dismiss");
    const address = thread && addressOf(thread);
    const way = hasRun
      ? "See the result"
      : address?.startsWith("#/sessions")
      ? "Open the session"
      : "Open the thread";
    element.hidden = waitsAs !== undefined;
    element.ariaLabel = `Ended: ${title}`;
    fill(
      element,
      el("p", { className: "kicker" }, "No longer waiting"),
      el("h2", { dir: "auto" }, title),
      el("p", { className: "said", dir: "auto" }, words),
      text &&
        el(
          "div",
          { className: "parts" },
          codeView({ label: typed ? "Typed, and not sent" : "Your message", text, wraps: true }),
        ),
      el(
        "div",
        { className: "verdict" },
        (text || !isAlone) && dismiss,
        message && fate.isFinal &&
          el("button", { className: "primary", onclick: () => (editAgain(id), onDismiss()) }, "Edit"),
        address && address !== location.hash && el("a", { className: "onward", href: address }, way),
      ),
    );
  }

  async function watch() {
    const fate = document.hidden ? undefined : await fetchFate(id);
    if (fate && JSON.stringify(fate) !== shown) {
      shown = JSON.stringify(fate);
      // Only the response to the answer was lost.
      if (fate.hasRun || fate.answer?.trim() === typedFor(id).trim()) forgetWords(id);
      show(fate);
      onFate(fate);
    }
    if (!fate?.isFinal) setTimeout(() => element.isConnected && watch(), AGAIN_MS);
  }
  watch();
  return element;
}
