// @ts-check
/** @import { SessionState } from "../talk_wire.ts" */
/** @import { Screen } from "./state.js" */

import { post } from "./api.js";
import { cardList } from "./cards.js";
import { composer } from "./composer.js";
import { conversation } from "./conversation.js";
import { el, fill, setText } from "./dom.js";
import { growingParts } from "./parts.js";
import { emptyNote } from "./rows.js";
import { waitingIn } from "./state.js";

/** For the heading, and for below the last line. */
const WORDS = {
  idle: ["Ready", ""],
  busy: ["Working", "Working…"],
  waiting: ["Needs you", "It waits for an answer in its terminal."],
  failed: ["Failed", "Its last turn failed."],
  held: ["Held", "It takes no prompt from here until you send something in its terminal."],
  offline: ["Offline", "This session is offline. It catches up when it is back."],
  ended: ["Ended", "This session has ended."],
};

/** @param {string} session */
const addressOf = (session) => `#/sessions/${encodeURIComponent(session)}`;

/** @param {HTMLAnchorElement} link @param {string | undefined} session */
function pointAt(link, session) {
  link.hidden = !session;
  link.href = addressOf(session ?? "");
}

/** @param {string} text */
function unreadView(text) {
  const heading = el("p", { className: "detail" }, "Not read yet");
  return el(
    "div",
    { className: "line user unread" },
    heading,
    el("p", { className: "said", dir: "auto" }, text),
  );
}

/** @param {string} session @param {number} [found] The line at which it opens. @returns {Screen} */
export function sessionScreen(session, found) {
  /** @type {SessionState | undefined} */
  let known;
  let [hasHeard, wasCurrent] = [false, false];
  const reply = growingParts();
  // Outside the log, so that a screen reader says a reply once, when it is whole.
  const draft = el("section", { className: "draft", ariaLabel: "Reply so far", hidden: true }, reply.element);
  const cards = cardList();
  const unread = el("section", { className: "stack", ariaLabel: "Not read yet" });
  const remark = el("p", { className: "remark" });
  const forerunner = el("a", { className: "way", hidden: true }, "The conversation before this one");
  const heir = el("a", { className: "way", hidden: true }, "Go to the latest conversation");
  const command = el("code", {}, "hail sessions");
  const unknown = emptyNote("No such session is shared", "To see which there are, run ", command, ".");
  const below = [draft, unread, cards.element, remark, heir, unknown];
  const talk = conversation({ session }, { above: forerunner, below, found });
  const box = composer(`prompt ${session}`, "Prompt", {
    send: (text, ref, ifBusy) =>
      post("prompt", { session, text, ref, ifBusy }).then(() => void talk.showEnd()),
    stop: () => post("stop", { session }),
  });

  /** @param {SessionState | undefined} now */
  function take(now) {
    // After /new, or a restart of its program, another session has the name.
    if (wasCurrent && now?.heir) return location.replace(addressOf(now.heir));
    if (!known && now?.forerunner && !now.heir) box.adopt(`prompt ${now.forerunner}`);
    [known, hasHeard, wasCurrent] = [now, true, now ? !now.heir : wasCurrent];
    pointAt(forerunner, now?.forerunner);
    pointAt(heir, now?.heir);
    fill(unread, ...(now?.unread ?? []).map(unreadView));
    box.element.hidden = !now;
    if (!now) return;
    const { state, program, folder } = now;
    const isWorking = state === "busy" || state === "waiting";
    const canSend = isWorking || state === "idle" || state === "failed" || state === "held";
    box.draw({ canSend, canQueue: true, isWorking, hint: "Write a prompt", settings: [program], folder });
    box.entry.hidden = now.heir !== undefined;
  }

  return {
    heading() {
      if (!known) return ["Session"];
      return [known.name, WORDS[waitingIn(known.thread).length > 0 ? "waiting" : known.state][0]];
    },
    back: "#/sessions",
    content: talk.element,
    footer: box.element,
    focus: talk.focus,
    draw(frames) {
      const isOpening = talk.last() === 0;
      talk.draw(frames);
      for (const frame of frames) {
        if (frame.kind === "session") take(frame.state);
        if (frame.kind === "draft") reply.draw(frame);
      }
      const waiting = known ? waitingIn(known.thread) : [];
      cards.draw(waiting);
      draft.hidden = !known || reply.isEmpty();
      unknown.hidden = !hasHeard || known !== undefined || talk.last() > 0;
      const unshared = talk.last() > 0 ? "This session is not shared any more." : "";
      setText(
        remark,
        !known ? unshared : draft.hidden && waiting.length === 0 ? WORDS[known.state][1] ?? "" : "",
      );
      // A finished reply is read from its top.
      if (isOpening && known?.state === "idle" && waiting.length === 0) talk.showLastLine();
    },
  };
}
