// @ts-check
/** @import { Placed } from "../ask_wire.ts" */

import { el } from "./dom.js";
import { dropDraft, keepDraft, readDraft } from "./drafts.js";

/** @typedef {{ text?: string, ref?: string, sent?: string }} Typed */

/**
 * A message that was sent, and runs only if it is approved.
 * @typedef {object} Unapproved
 * @property {string} key Of the box that it was typed in.
 * @property {string} text
 * @property {string} address Of that box's screen.
 * @property {string} settings
 */

/** Followed by an approval's id, the key of an `Unapproved`. */
export const UNAPPROVED = "unapproved ";

/** For the latest box of each key, the function that shows its draft anew. @type {Map<string, () => void>} */
const refills = new Map();

/** Adds words to a box's draft, in front of any that it has. @param {string} key @param {string} text */
export function giveBack(key, text) {
  const { text: later } = readDraft(key, /** @type {Typed} */ ({}));
  keepDraft(key, { text: later && later !== text ? `${text}\n\n${later}` : text });
  refills.get(key)?.();
}

/**
 * A text box whose words are a draft. `send` gives `work` a ref that stays the same while the words and `settings` do,
 * so that trying again after a lost response runs nothing twice. If `work` gives an approval's id, the words are kept
 * until that is decided.
 * @param {string} key
 * @param {Partial<HTMLTextAreaElement>} properties
 */
export function typingBox(key, properties) {
  const kept = () => readDraft(key, /** @type {Typed} */ ({}));
  const box = el("textarea", { rows: 1, required: true, ...properties });

  function fit() {
    box.style.height = "auto";
    if (box.scrollHeight > 0) box.style.height = `${box.scrollHeight + 2}px`;
  }

  /** @param {Typed} typed */
  function keep(typed) {
    if (typed.text) keepDraft(key, typed);
    else dropDraft(key);
  }

  function refill() {
    box.value = kept().text ?? "";
    requestAnimationFrame(fit);
  }

  /** @template T @param {(text: string, ref: string) => Promise<T>} work @param {string} settings */
  async function send(work, settings = "") {
    const [text, address, earlier] = [box.value, location.hash, kept()];
    // Not `randomUUID`, which a page without https lacks.
    const ref = earlier.sent === settings + text && earlier.ref ||
      crypto.getRandomValues(new Uint32Array(3)).join("-");
    keep({ text, ref, sent: settings + text });
    const result = await work(text, ref);
    const approval = /** @type {Partial<Placed> | undefined} */ (result)?.approval;
    if (approval) keepDraft(UNAPPROVED + approval, { key, text, address, settings });
    // The person may have typed on meanwhile, even in a newer box of the same key.
    const { text: now = "" } = kept();
    keep({ text: now.startsWith(text) ? now.slice(text.length) : now });
    refills.get(key)?.();
    return result;
  }

  box.oninput = () => (keep({ ...kept(), text: box.value }), fit());
  box.onkeydown = ({ key, metaKey, ctrlKey }) => {
    if (key === "Enter" && (metaKey || ctrlKey)) box.form?.requestSubmit();
  };
  refills.set(key, refill);
  refill();
  return { box, send };
}
