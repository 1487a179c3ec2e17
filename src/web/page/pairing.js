// @ts-check
/** @import { Child } from "./dom.js" */

import { post } from "./api.js";
import { copyButton } from "./clipboard.js";
import { attempts, el, fill, form, labelled } from "./dom.js";
import { clearDrafts } from "./drafts.js";

/** The code of a link that `hail pair` printed. @param {string} text */
export function codeInLink(text) {
  return /#pair=([\w-]+)/.exec(text)?.[1];
}

const isHomeScreenApp = () => matchMedia("(display-mode: standalone)").matches;

/** An iPad says that it is a Mac. */
function deviceModel() {
  const model = /iPhone|iPad|Android|Macintosh/.exec(navigator.userAgent)?.[0] ?? "Browser";
  return model !== "Macintosh" ? model : navigator.maxTouchPoints > 0 ? "iPad" : "Mac";
}

/** Opens the screen that the address names, or the first in place of a pairing link. */
function enter() {
  if (codeInLink(location.hash)) history.replaceState(null, "", "/");
  location.reload();
}

/** Pairing takes a tap, so that an app that previews the link does not use the code up. */
function pairingForm(given = "", givenName = deviceModel() + (isHomeScreenApp() ? " app" : "")) {
  const field = /** @type {const} */ ({ required: true, autocomplete: "off" });
  const name = el("input", { ...field, value: givenName, maxLength: 40 });
  const code = el("input", {
    ...field,
    value: given,
    placeholder: "xxxx-xxxx-xxxx-xxxx-xxxx",
    autocapitalize: "none",
    spellcheck: false,
  });
  code.setAttribute("autocorrect", "off");
  const { problem, run } = attempts();
  async function pair() {
    await post("pair", { code: codeInLink(code.value) ?? code.value, name: name.value });
    enter();
  }
  const inputs = [labelled("Pairing code", code), labelled("Device name", name)];
  return form("stack", () => run(pair), ...inputs, problem, el("button", { className: "primary" }, "Pair"));
}

/** @param {string} heading @param {Child[]} children */
function showLanding(heading, ...children) {
  const logo = el("img", { src: "/icon.svg", alt: "", width: 56, height: 56 });
  fill(document.body, el("main", { className: "landing" }, logo, el("h1", {}, heading), ...children));
}

/** @param {Child[]} words */
const paragraph = (...words) => el("p", {}, ...words);
/** @param {string} start */
const howToPair = (start = "") =>
  paragraph(
    `${start}On your computer, run `,
    el("code", {}, "hail pair"),
    " and type its code, or paste its link.",
  );

/** For a browser that opened a link of `hail pair`. @param {string} code @param {string} [pairedAs] */
export function showPairingLink(code, pairedAs) {
  if (pairedAs) {
    const words = `This browser is paired as ${pairedAs}. Pairing it with the new code replaces that.`;
    const keep = el("button", { onclick: enter }, "Keep it as it is");
    return showLanding("Paired already", paragraph(words), pairingForm(code, pairedAs), keep);
  }
  // There a home-screen app shares no cookie with Safari, and the code pairs only one of them.
  const appAdvice = /^iP/.test(deviceModel()) && !isHomeScreenApp() && [
    el("h2", {}, "To get alerts"),
    paragraph(
      "Pair the home-screen app instead. Tap Share and Add to Home Screen, then paste the code there.",
    ),
    copyButton(() => code, "Copy code", ""),
  ];
  const words = "This browser will follow your agents, prompt them and answer their questions as you.";
  showLanding("Pair with hail", paragraph(words), pairingForm(code), ...appAdvice || []);
}

/** The page is served only once something is paired, so a browser without a code is most likely a chat's own. */
export function showUnpaired() {
  if (isHomeScreenApp()) return showLanding("Pair with hail", howToPair(), pairingForm());
  showLanding(
    "Open this where you paired",
    paragraph(
      "This browser is not paired. A chat opens links in a browser of its own, so use the browser or " +
        "home-screen app that you paired.",
    ),
    copyButton(() => location.href, "Copy link", ""),
    el("h2", {}, "Or pair this one"),
    howToPair(),
    pairingForm(),
  );
}

export function showRevoked() {
  document.title = "hail";
  showLanding("Pair with hail", howToPair("This browser is not paired any more. "), pairingForm());
}

/** Erases what a pairing has left in the browser: drafts, notifications, and the subscription that brings more. */
export async function forgetPairing() {
  clearDrafts();
  navigator.clearAppBadge?.().catch(() => {});
  for (const worker of await navigator.serviceWorker?.getRegistrations().catch(() => []) ?? []) {
    for (const shown of await worker.getNotifications?.() ?? []) shown.close();
    await worker.unregister();
  }
}
