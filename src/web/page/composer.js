// @ts-check
/** @import { Said } from "../talk_wire.ts" */

import { attempts, el, form, setText, tapGuard } from "./dom.js";
import { dropDraft, readDraft } from "./drafts.js";
import { giveBack, typingBox } from "./typing.js";

/**
 * @typedef {object} ComposerActions
 * @property {(text: string, ref: string, ifBusy: "steer" | "queue") => Promise<Said | void>} send
 * @property {() => Promise<unknown>} stop
 */

/**
 * The foot of a conversation: where and how its agent works, and a box for it. While the agent works, Stop, Queue
 * and Steer take the place of Send.
 * @param {string} key
 * @param {string} label
 * @param {ComposerActions} actions
 */
export function composer(key, label, actions) {
  const { problem, run } = attempts();
  const { box, send } = typingBox(key, { ariaLabel: label });
  const note = el("p", { className: "detail receipt", role: "status" });
  const [how, folder] = [el("span"), el("bdi")];
  const place = el("p", { className: "place detail" }, how, el("span", { className: "folder" }, folder));
  const submit = el("button", { className: "primary", disabled: true }, "Send");
  const queue = el("button", { type: "button", hidden: true }, "Queue");
  const stop = el("button", { type: "button", className: "danger", hidden: true }, "Stop");

  /** @param {"steer" | "queue"} ifBusy */
  function sendAs(ifBusy) {
    if (submit.disabled || !box.reportValidity()) return;
    run(async () => setText(note, (await send((text, ref) => actions.send(text, ref, ifBusy)))?.text ?? ""));
  }
  queue.onclick = () => sendAs("queue");
  // Apart from the other buttons, so that it works while a steer is on its way.
  const stopping = attempts();
  stop.onclick = () => stopping.run(actions.stop);
  const entry = form("entry", () => sendAs(stop.hidden ? "queue" : "steer"), box, stop, queue, submit);
  const hold = tapGuard((isHeld) => submit.inert = queue.inert = stop.inert = isHeld);

  return {
    element: el(
      "footer",
      { className: "composer", hidden: true },
      problem,
      stopping.problem,
      note,
      place,
      entry,
    ),
    entry,
    run,
    /** Moves here what was typed under another key. @param {string} other */
    adopt(other) {
      const { text } = readDraft(other, { text: "" });
      if (text) giveBack(key, text);
      dropDraft(other);
    },
    /**
     * @param {object} now
     * @param {boolean} now.canSend
     * @param {boolean} now.canQueue
     * @param {boolean} now.isWorking
     * @param {string} now.hint
     * @param {readonly string[]} now.settings
     * @param {string} [now.folder]
     */
    draw({ canSend, canQueue, isWorking, hint, settings, folder: path = "" }) {
      if (stop.hidden === isWorking) hold();
      if (!isWorking) setText(note, "");
      entry.classList.toggle("working", isWorking);
      submit.disabled = !canSend;
      setText(submit, isWorking ? "Steer" : "Send");
      stop.hidden = !isWorking;
      queue.hidden = !isWorking || !canQueue;
      box.placeholder = hint;
      setText(how, settings.join(" · "));
      setText(folder, path);
    },
  };
}
