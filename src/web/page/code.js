// @ts-check
// Code, a file, a diff and a program's output, each in a box of its own.
/** @import { DiffPart, Part } from "../text_wire.ts" */
/** @import { Child } from "./dom.js" */

import { copyButton } from "./clipboard.js";
import { el } from "./dom.js";

/** A file or a diff starts with so many lines, and output with so many of its last. */
const FIRST_LINES = 40;
const LAST_LINES = 12;
const DIFF_LABEL = /^(?:diff|patch)\b/;

/** @param {string} className @param {Child[]} caption @param {Child[]} children */
function box(className, caption, ...children) {
  return el("figure", { className: `box ${className}` }, el("figcaption", {}, ...caption), ...children);
}

/** A keyboard can scroll only what it can reach. @param {Child[]} children */
const scroller = (...children) => el("pre", { tabIndex: 0, dir: "ltr" }, ...children);

/** @param {string} label @param {() => void} show */
function moreButton(label, show) {
  const button = el("button", { type: "button", className: "quiet more" }, label);
  button.onclick = () => (show(), button.remove());
  return button;
}

/**
 * The first of `lines`, and a button for the others.
 * @param {readonly string[]} lines
 * @param {boolean} isWhole
 * @param {(lines: readonly string[]) => Node} draw
 */
function firstLines(lines, isWhole, draw) {
  const isCut = !isWhole && lines.length > FIRST_LINES * 1.5;
  const pre = scroller(draw(isCut ? lines.slice(0, FIRST_LINES) : lines));
  return [pre, isCut && moreButton(`Show all ${lines.length} lines`, () => pre.replaceChildren(draw(lines)))];
}

/** One element for each run of lines of a kind, since a phone is slow to lay out thousands. @param {readonly string[]} lines */
function colouredLines(lines) {
  const runs = el("div", { className: "runs" });
  /** @param {string} line */
  const kindOf = (line) => ({ "+": "added", "-": "removed", " ": "same" })[line[0] ?? " "] ?? "hunk";
  for (let start = 0, end = 1; start < lines.length; end++) {
    const kind = kindOf(lines[start] ?? "");
    if (end < lines.length && kindOf(lines[end] ?? "") === kind) continue;
    runs.append(el("div", { className: kind }, `${lines.slice(start, end).join("\n")}\n`));
    start = end;
  }
  return runs;
}

/** @param {{ label: string, text: string, wraps?: boolean }} code */
export function codeView({ label, text, wraps }) {
  const isDiff = DIFF_LABEL.test(label);
  const pre = scroller(isDiff ? colouredLines(text.split("\n")) : text);
  const button = copyButton(() => isDiff ? text : pre.textContent ?? "");
  return box(wraps ? "wraps" : "", [el("span", {}, label), button], pre);
}

/**
 * Adds to the box that shows `before`, which so keeps its scrolling and a selection. False unless `now` is the same
 * code with more text.
 * @param {Element} view
 * @param {Part} before
 * @param {Part} now
 */
export function growCode(view, before, now) {
  if (before.kind !== "code" || now.kind !== "code" || before.label !== now.label) return false;
  const node = view.querySelector("pre")?.firstChild;
  if (!(node instanceof Text) || !now.text.startsWith(before.text)) return false;
  node.appendData(now.text.slice(before.text.length));
  return true;
}

/** @param {{ path: string, text: string }} file @param {boolean} isWhole */
export function fileView({ path, text }, isWhole) {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const size = el("small", {}, ` ${lines.length} line${lines.length === 1 ? "" : "s"}`);
  const caption = [el("span", {}, el("b", {}, path), size), copyButton(() => text)];
  return box("whole-file", caption, ...firstLines(lines, isWhole, (shown) => new Text(shown.join("\n"))));
}

/** @param {DiffPart} diff @param {boolean} isWhole */
export function diffView({ path, note, lines }, isWhole) {
  /** @param {string} sign @param {string} className */
  function count(sign, className) {
    const { length } = lines.filter((line) => line.startsWith(sign));
    return length > 0 && el("small", { className }, `${sign}${length}`);
  }
  const name = el("span", {}, el("b", {}, path), note && el("small", {}, ` ${note}`));
  const body = lines.length > 0 ? firstLines(lines, isWhole, colouredLines) : [];
  return box("diff", [name, count("+", "added"), count("-", "removed")], ...body);
}

/** @param {string} text */
export function outputView(text) {
  const lines = text.split("\n");
  const earlier = lines.length > LAST_LINES * 1.5 ? lines.length - LAST_LINES : 0;
  const pre = scroller(lines.slice(earlier).join("\n"));
  const more = earlier > 0 && moreButton(`Show ${earlier} earlier lines`, () => pre.textContent = text);
  return box("output wraps", [el("span", {}, "output"), copyButton(() => text)], more, pre);
}
