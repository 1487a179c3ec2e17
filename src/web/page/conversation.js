// @ts-check
/** @import { Card, PageFrame, PageLine } from "../wire.ts" */

import { cardList } from "./cards.js";
import { attempts, el, fill, form, setText, tapGuard } from "./dom.js";
import { prose } from "./prose.js";
import { typingBox } from "./typing.js";

/** A reader who is this near the end is kept there. */
const NEAR_END_PX = 60;

/** @param {string} text */
function folded(text) {
  const [first = ""] = text.split("\n", 1);
  return el("details", {}, el("summary", {}, first.slice(0, 200)), el("pre", {}, text));
}

/** @param {PageLine} line */
function textView({ role, text }) {
  if (role === "assistant") return prose(text);
  return role === "tool" ? folded(text) : el("p", { className: "said", dir: "auto" }, text);
}

/** @param {PageLine} line */
function lineView(line) {
  const time = new Date(line.ts * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const heading = line.who && el("p", { className: "detail" }, `${line.who} · ${time}`);
  return el(
    "div",
    { className: `line ${line.role}` },
    heading,
    textView(line),
    line.changes && folded(line.changes),
  );
}

/** The lines of a session or a thread, the reply that is streaming, and what waits there for the person. */
export function conversation() {
  const log = el("div", { className: "stack", role: "log", ariaLabel: "Transcript" });
  // Outside the log, so that a screen reader says a reply once, when it is whole.
  const draft = el("section", { className: "line assistant draft", ariaLabel: "Reply so far", hidden: true });
  const remark = el("p", { className: "remark" });
  const cards = cardList();
  const column = el("div", { className: "stack" }, log, draft, cards.element, remark);
  const element = el("main", { tabIndex: 0 }, column);
  let last = 0;
  let draftText = "";
  let isAtEnd = true;
  let top = 0;

  element.onscroll = () => {
    const isNearEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PX;
    // Text that grows also moves the end away, so only scrolling up lets go of it.
    isAtEnd = isNearEnd || (isAtEnd && element.scrollTop >= top);
    top = element.scrollTop;
  };
  const follow = () => isAtEnd && element.scrollTo(0, element.scrollHeight);
  const sizes = new ResizeObserver(follow);
  sizes.observe(element);
  sizes.observe(column);

  /** @param {PageFrame} frame */
  function take(frame) {
    if (frame.kind === "lines") {
      if (frame.omitsEarlier) {
        log.append(el("p", { className: "remark" }, "What came earlier is not shown here."));
      }
      log.append(...frame.lines.map(lineView));
      last = frame.lines.at(-1)?.seq ?? last;
    } else if (frame.kind === "draft") {
      draftText = draftText.slice(0, frame.keep) + frame.text;
      draft.hidden = draftText === "";
      fill(draft, prose(draftText));
    }
  }

  return {
    element,
    /** @returns {Record<string, string>} */
    position: () => last > 0 ? { after: String(last) } : {},
    showEnd: () => (isAtEnd = true, follow()),
    /** @param {PageFrame[]} frames @param {readonly Card[]} waiting @param {string} words Stand below the last line. */
    draw(frames, waiting, words) {
      frames.forEach(take);
      cards.draw(waiting);
      setText(remark, draftText || waiting.length > 0 ? "" : words);
    },
  };
}

/**
 * The box at the foot of a conversation. While an agent works it can be typed in, and Stop takes the place of Send.
 * @param {string} key
 * @param {string} label
 * @param {{ send: (text: string, ref: string) => Promise<unknown>, stop: () => Promise<unknown> }} actions
 */
export function composer(key, label, actions) {
  const { problem, run } = attempts();
  const { box, send } = typingBox(key, { ariaLabel: label });
  const submit = el("button", { className: "primary", disabled: true }, "Send");
  const stop = el("button", { type: "button", className: "danger", hidden: true }, "Stop");
  stop.onclick = () => run(actions.stop);
  const entry = form("entry", () => submit.disabled || run(() => send(actions.send)), box, submit, stop);
  const hold = tapGuard((isHeld) => submit.inert = stop.inert = isHeld);
  return {
    element: el("footer", {}, problem, entry),
    entry,
    run,
    /** @param {{ canSend: boolean, isWorking: boolean, canSteer?: boolean, hint: string }} now */
    draw({ canSend, isWorking, canSteer = false, hint }) {
      if (stop.hidden === isWorking) hold();
      submit.hidden = isWorking && !canSteer;
      submit.disabled = !canSend || submit.hidden;
      submit.textContent = isWorking ? "Steer" : "Send";
      stop.hidden = !isWorking;
      box.placeholder = hint;
    },
  };
}
