// @ts-check

import { attempts, el, form, tapGuard } from "./dom.js";
import { typingBox } from "./typing.js";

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
    /** @param {{ canSend: boolean, isWorking: boolean, hint: string }} now */
    draw({ canSend, isWorking, hint }) {
      if (submit.hidden !== isWorking) hold();
      submit.disabled = !canSend || isWorking;
      submit.hidden = isWorking;
      stop.hidden = !isWorking;
      box.placeholder = hint;
    },
  };
}
