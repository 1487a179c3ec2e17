// @ts-check
// Draws the parts of text_wire.ts. Nothing here loads anything, and only a web address that is in view can be followed.
/** @import { Inline, PageStep, Part, PartsPatch } from "../text_wire.ts" */

import { codeView, diffView, fileView, growCode, outputView } from "./code.js";
import { el, fill } from "./dom.js";

const STEP_SIGNS = { running: "…", done: "✓", failed: "✗", denied: "✗" };

/** @param {Inline} inline @returns {Node | string} */
function inlineView(inline) {
  if (typeof inline === "string") return inline;
  if (inline.kind === "code") return el("code", {}, inline.text);
  if (inline.kind === "strong") return holding(el("strong"), inline.inlines);
  if (inline.kind === "emphasis") {
    const mark = () => el("span", { className: "mark" }, inline.mark);
    return el("em", {}, mark(), inline.text, mark());
  }
  const { inlines, target, isAddress } = inline;
  const place = isAddress
    ? el("a", { href: target, target: "_blank", rel: "noopener noreferrer", dir: "ltr" }, target)
    : target;
  if (inlines.length === 0) return place;
  const label = holding(el("span"), inlines);
  label.append(" ", el("span", { className: "target" }, "(", place, ")"));
  return label;
}

/**
 * One by one, since a call takes only so many arguments.
 * @template {HTMLElement} Holder
 * @param {Holder} element
 * @param {readonly Inline[]} inlines
 */
function holding(element, inlines) {
  for (const inline of inlines) element.append(inlineView(inline));
  return element;
}

/** @param {Part & { kind: "table" }} table */
function tableView({ alignments, rows }) {
  const [head, ...body] = rows.map((cells, row) =>
    el(
      "tr",
      {},
      ...cells.map((cell, i) =>
        holding(el(row === 0 ? "th" : "td", { className: alignments[i] ?? "" }), cell)
      ),
    )
  );
  const table = el("table", {}, el("thead", {}, head), el("tbody", {}, ...body));
  return el("div", { className: "table", tabIndex: 0 }, table);
}

/** @param {Part} part @param {boolean} isWhole @returns {HTMLElement} */
function partView(part, isWhole) {
  switch (part.kind) {
    case "paragraph":
      return holding(el("p", { dir: "auto" }), part.inlines);
    case "heading":
      return holding(el("h3", { dir: "auto" }), part.inlines);
    case "item": {
      const marker = el("span", { className: "marker" }, part.marker);
      return el(
        "div",
        { className: `item depth-${part.depth}`, dir: "auto" },
        marker,
        holding(el("p"), part.inlines),
      );
    }
    case "quote":
      return el("blockquote", {}, partsView(part.parts));
    case "table":
      return tableView(part);
    case "rule":
      return el("hr");
    case "code":
      return codeView(part);
    case "file":
      return fileView(part, isWhole);
    case "diff":
      return diffView(part, isWhole);
    case "field":
      return el(
        "p",
        { className: "named" },
        el("span", { className: "detail" }, `${part.name}: `),
        part.text,
      );
    case "output":
      return outputView(part.text);
  }
}

/**
 * With `isWhole`, as for what is to be approved, no line is behind a button or off to the side.
 * @param {readonly Part[]} parts
 * @param {{ isWhole?: boolean }} options
 */
export function partsView(parts, { isWhole = false } = {}) {
  const element = el("div", { className: isWhole ? "parts wraps" : "parts" });
  for (const part of parts) element.append(partView(part, isWhole));
  return element;
}

/** A reply that is streaming. `draw` makes anew only the parts that a patch touches. */
export function growingParts() {
  const element = el("div", { className: "parts" });
  let json = "";
  /** Each part that is drawn, and where its line starts. @type {{ start: number, part: Part, view: Element }[]} */
  const drawn = [];
  return {
    element,
    isEmpty: () => json === "",
    /** @param {PartsPatch} patch */
    draw({ keep, text }) {
      const lineStart = keep === 0 ? 0 : json.lastIndexOf("\n", keep - 1) + 1;
      json = json.slice(0, keep) + text;
      const stale = drawn.splice(drawn.findLastIndex(({ start }) => start < lineStart) + 1);
      let start = lineStart;
      for (const line of json === "" ? [] : json.slice(lineStart).split("\n")) {
        /** @type {Part} */
        const part = JSON.parse(line);
        const old = stale.shift();
        const view = old && growCode(old.view, old.part, part) ? old.view : partView(part, false);
        if (!old) element.append(view);
        else if (view !== old.view) old.view.replaceWith(view);
        drawn.push({ start, part, view });
        start += line.length + 1;
      }
      for (const { view } of stale) view.remove();
    },
  };
}

/** A tool's row. Its parts are drawn when it is opened, and `draw` keeps it open as the step moves on. @param {PageStep} step */
export function stepView(step) {
  const summary = el("summary");
  const element = el("details", {}, summary);
  const drawParts = () => {
    while (summary.nextSibling) summary.nextSibling.remove();
    if (element.open) element.append(partsView(step.parts));
  };
  /** @param {PageStep} now */
  function draw(now) {
    const { line, state } = step = now;
    const isBad = state === "failed" || state === "denied";
    element.className = `step ${state}`;
    const sign = el("span", { className: "sign", ariaHidden: "true" }, STEP_SIGNS[state]);
    fill(
      summary,
      sign,
      el("span", { className: "what" }, line),
      isBad && el("span", { className: "how" }, ` ${state}`),
    );
    drawParts();
  }
  element.ontoggle = drawParts;
  draw(step);
  return { element, draw };
}
