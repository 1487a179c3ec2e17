// @ts-check

import { el } from "./dom.js";

const COPIED_MS = 1500;

/** Without https a page has no `navigator.clipboard`, and can only copy what is selected. @param {string} text */
async function copy(text) {
  if (await navigator.clipboard?.writeText(text).then(() => true, () => false)) return true;
  const focused = document.activeElement;
  const box = el("textarea", { className: "unseen", readOnly: true, value: text });
  document.body.append(box);
  box.select();
  box.setSelectionRange(0, text.length);
  const isCopied = document.execCommand("copy");
  box.remove();
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  return isCopied;
}

/** @param {() => string} text */
export function copyButton(text, label = "Copy", className = "quiet") {
  const button = el("button", { type: "button", className, ariaLive: "polite" }, label);
  button.onclick = async () => {
    button.textContent = await copy(text()) ? "Copied" : "Not copied";
    setTimeout(() => button.textContent = label, COPIED_MS);
  };
  return button;
}
