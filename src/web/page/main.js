// @ts-check
// A browser that is not paired can load this much, and nothing that app.js imports.

import { request, Unpaired } from "./api.js";
import { el, fill } from "./dom.js";
import { showPairing } from "./pairing.js";

const codeInAddress = () => /^#pair=([\w-]+)$/.exec(location.hash)?.[1];

// Opening a new link in this tab changes only the fragment.
addEventListener("hashchange", () => codeInAddress() && location.reload());

const code = codeInAddress();
if (code) history.replaceState(null, "", "/");
try {
  const me = await (await request("me")).json();
  (await import("./app.js")).start(me);
} catch (error) {
  if (error instanceof Unpaired) showPairing(code);
  else {
    const retry = el("button", { className: "primary", onclick: () => location.reload() }, "Try again");
    fill(document.body, el("main", { className: "landing" }, el("h1", {}, "hail cannot be reached"), retry));
  }
}
