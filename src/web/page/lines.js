// @ts-check
// One line of a thread or a session.
/** @import { CallEnding, PageLine } from "../talk_wire.ts" */

import { fetchJson } from "./api.js";
import { fileLink } from "./card_view.js";
import { el } from "./dom.js";
import { partsView, stepView } from "./parts.js";
import { loadingFold, workList } from "./steps.js";

/** A longer list of files starts folded. */
const FILES_IN_VIEW = 8;

// Made once, since making one costs more than drawing a line.
const TIME = new Intl.DateTimeFormat([], { hour: "numeric", minute: "2-digit" });
const DAY = new Intl.DateTimeFormat([], {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
});

/** @param {PageLine} line */
export const dayOf = ({ ts }) => DAY.format(ts * 1000);

/** @typedef {(seqs: readonly number[]) => void} OnSteers Is told which steers stand among a call's unfolded steps. */

/** @param {CallEnding} ending @param {OnSteers} [onSteers] */
function stepsFold({ call, steps }, onSteers) {
  const fold = loadingFold(`${steps} step${steps === 1 ? "" : "s"}`, async () => {
    const list = workList(call, lineView);
    list.draw(await fetchJson("work", { call: String(call) }));
    if (fold.open) onSteers?.([...list.steers]);
    return list.element;
  });
  fold.addEventListener("toggle", () => fold.open || onSteers?.([]));
  return fold;
}

/** @param {readonly string[]} changes */
function changesView([heading, ...files]) {
  if (files.length === 0) return heading && el("p", { className: "detail" }, heading);
  // A long path must not leave its letter alone on a line.
  const rows = files.map((file) => el("li", {}, file.replace(" ", "\u00a0")));
  const list = el("ul", { className: "files" }, ...rows);
  const properties = { className: "fold", open: files.length <= FILES_IN_VIEW };
  return el("details", properties, el("summary", {}, heading), list);
}

/** @param {CallEnding} ending */
function diffFold({ call }) {
  return loadingFold("Diff", async () => partsView(await fetchJson("diff", { call: String(call) })));
}

/** @param {NonNullable<CallEnding["check"]>} check */
function checkView(check) {
  const { element } = stepView(check);
  element.classList.add("check");
  element.open = check.state === "failed";
  return element;
}

/**
 * @param {PageLine} line
 * @param {Node} [wayOn] Stands below the reason why a call failed.
 * @param {OnSteers} [onSteers]
 * @returns {HTMLElement}
 */
export function lineView({ ts, role, who, text, parts, files = [], ending }, wayOn, onSteers) {
  const time = el("time", { dateTime: new Date(ts * 1000).toISOString() }, TIME.format(ts * 1000));
  return el(
    "div",
    { className: `line ${role}` },
    el("p", { className: "detail" }, who && `${who} · `, time),
    ending?.reason && el("div", { className: "reason" }, el("p", { dir: "auto" }, ending.reason), wayOn),
    ending && ending.steps > 0 && stepsFold(ending, onSteers),
    ...files.map(fileLink),
    text && el("p", { className: "said", dir: "auto" }, text),
    parts && parts.length > 0 && partsView(parts),
    ...(ending?.warnings ?? []).map((warning) => el("p", { className: "warning" }, warning)),
    ending && changesView(ending.changes),
    ending?.hasDiff && diffFold(ending),
    ending?.check && checkView(ending.check),
  );
}
