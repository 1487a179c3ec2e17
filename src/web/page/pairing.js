// @ts-check

import { post } from "./api.js";
import { attempts, el, fill, form, labelled } from "./dom.js";

/** Pairing takes a tap, so that an app that previews the link does not use the code up. @param {string} [given] */
export function showPairing(given) {
  const model = /iPhone|iPad|Android/.exec(navigator.userAgent)?.[0] ?? "Browser";
  const field = /** @type {const} */ ({ required: true, autocomplete: "off" });
  const name = el("input", { ...field, value: model, maxLength: 40 });
  const code = el("input", { ...field, value: given ?? "", autocapitalize: "none", spellcheck: false });
  const { problem, run } = attempts();
  async function pair() {
    await post("pair", { code: code.value, name: name.value });
    location.reload();
  }
  const logo = el("img", { src: "/icon.svg", alt: "", width: 56, height: 56 });
  const words = given
    ? ["This browser will follow your agents, prompt them and answer their questions as you."]
    : [
      "This browser is not paired. On your computer, run ",
      el("code", {}, "hail pair"),
      ". Scan its QR code, or type the code at the end of its link.",
    ];
  const inputs = [labelled("Pairing code", code), labelled("Device name", name)];
  const submit = el("button", { className: "primary" }, "Pair");
  const fields = form("stack", () => run(pair), ...inputs, problem, submit);
  const heading = el("h1", {}, "Pair with hail");
  fill(document.body, el("main", { className: "landing" }, logo, heading, el("p", {}, ...words), fields));
}
