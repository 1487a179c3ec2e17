// @ts-check
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

import { messageOf, Unreachable } from "./api.js";

/** For this long after buttons have come or moved, a tap was meant for whatever was there before. */
const SETTLING_MS = 500;

/** @typedef {Node | string | false | undefined} Child */

/**
 * The one way in which the page makes elements. A string becomes a text node, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** Leaves equal text alone, which a screen reader would say again. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Makes `wanted` the children without touching those that stay, which keep their focus. True if any changed.
 * @param {Element} parent
 * @param {readonly Element[]} wanted
 */
export function arrange(parent, wanted) {
  const gone = [...parent.children].filter((child) => !wanted.includes(child));
  for (const child of gone) child.remove();
  let hasChanged = gone.length > 0;
  for (const [i, child] of wanted.entries()) {
    if (parent.children[i] === child) continue;
    parent.insertBefore(child, parent.children[i] ?? null);
    hasChanged = true;
  }
  return hasChanged;
}

/** @param {string} label @param {HTMLElement} control */
export function labelled(label, control) {
  control.id = `field-${label.toLowerCase().replaceAll(" ", "-")}`;
  return el("div", { className: "field" }, el("label", { htmlFor: control.id }, label), control);
}

/** A form that stays on the page. @param {string} className @param {() => void} submit @param {Child[]} children */
export function form(className, submit, ...children) {
  return el("form", { className, onsubmit: (event) => (event.preventDefault(), submit()) }, ...children);
}

/** Shows why the last thing that it ran has failed, and runs one thing at a time. */
export function attempts() {
  const problem = el("p", { className: "problem", role: "alert" });
  let isBusy = false;
  /** @param {() => Promise<unknown>} work */
  async function run(work) {
    if (isBusy) return;
    isBusy = true;
    problem.textContent = "";
    problem.parentElement?.setAttribute("aria-busy", "true");
    try {
      await work();
    } catch (error) {
      problem.textContent = messageOf(error);
      problem.classList.toggle("unreachable", error instanceof Unreachable);
      problem.scrollIntoView({ block: "nearest" });
    }
    problem.parentElement?.removeAttribute("aria-busy");
    isBusy = false;
  }
  return { problem, run };
}

/** Takes back each attempt's word that hail cannot be reached. Other failures still stand. */
export function clearUnreachable() {
  for (const problem of document.querySelectorAll(".problem.unreachable")) problem.textContent = "";
}

/** Returns the function to call when buttons have changed places. @param {(isHeld: boolean) => void} setHeld */
export function tapGuard(setHeld) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  return () => {
    setHeld(true);
    clearTimeout(timer);
    timer = setTimeout(() => setHeld(false), SETTLING_MS);
  };
}
