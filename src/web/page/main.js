// @ts-check
// A browser that is not paired can load this much, and nothing that app.js imports.

import { fetchJson, Unpaired } from "./api.js";
import { el, fill } from "./dom.js";
import { codeInLink, forgetPairing, showPairingLink, showUnpaired } from "./pairing.js";

// Opening a new link in this tab changes only the fragment, which the app would take for a screen's.
addEventListener("hashchange", (event) => {
  if (!codeInLink(location.hash)) return;
  event.stopImmediatePropagation();
  location.reload();
});

// The code stays in the address until it is used, for a reload, and for a chat's "Open in browser".
const code = codeInLink(location.hash);
try {
  const me = await fetchJson("me");
  if (code) showPairingLink(code, me.device);
  else (await import("./app.js")).start(me);
} catch (error) {
  if (error instanceof Unpaired) {
    forgetPairing();
    if (code) showPairingLink(code);
    else showUnpaired();
  } else {
    const retry = el("button", { className: "primary", onclick: () => location.reload() }, "Try again");
    fill(document.body, el("main", { className: "landing" }, el("h1", {}, "hail cannot be reached"), retry));
  }
}
