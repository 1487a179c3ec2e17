// @ts-check
/** @import { Me } from "../wire.ts" */
/** @import { Screen } from "./state.js" */

import { el } from "./dom.js";

/** @param {Me} me @returns {Screen} */
export function settingsScreen({ device, host }) {
  return {
    heading: () => ["Settings", host],
    back: "#/",
    content: el("main", { className: "stack" }, el("p", { className: "detail" }, `Paired as ${device}.`)),
    draw() {},
  };
}
