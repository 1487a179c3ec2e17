// @ts-check

import { el } from "./dom.js";

/**
 * A text box whose words outlive a change of screen, and a tab that the phone unloads. `send` gives `work` a ref
 * that stays the same while the words and `settings` do, so that trying again after a lost response runs nothing twice.
 * @param {string} key
 * @param {Partial<HTMLTextAreaElement>} properties
 */
export function typingBox(key, properties) {
  /** @type {{ text?: string, ref?: string, sent?: string }} */
  let kept = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const box = el("textarea", { rows: 1, required: true, ...properties, value: kept.text ?? "" });

  function fit() {
    box.style.height = "auto";
    if (box.scrollHeight > 0) box.style.height = `${box.scrollHeight + 2}px`;
  }

  function keep() {
    kept.text = box.value;
    if (box.value) sessionStorage.setItem(key, JSON.stringify(kept));
    else sessionStorage.removeItem(key);
    fit();
  }

  /** @template T @param {(text: string, ref: string) => Promise<T>} work @param {string} settings */
  async function send(work, settings = "") {
    const text = box.value;
    // Not `randomUUID`, which a page without https lacks.
    const ref = kept.sent === settings + text && kept.ref ||
      crypto.getRandomValues(new Uint32Array(3)).join("-");
    kept = { ref, sent: settings + text };
    keep();
    const result = await work(text, ref);
    kept = {};
    if (box.value.startsWith(text)) box.value = box.value.slice(text.length);
    keep();
    return result;
  }

  box.oninput = keep;
  box.onkeydown = ({ key, metaKey, ctrlKey }) => {
    if (key === "Enter" && (metaKey || ctrlKey)) box.form?.requestSubmit();
  };
  requestAnimationFrame(fit);
  return { box, send };
}
