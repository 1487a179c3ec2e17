// @ts-check

import { arrange, el, setText } from "./dom.js";

/** @typedef {{ href: string, title: string, badge: string, tone: string, detail: string }} Row */

/** @param {string} href */
function rowView(href) {
  const [title, badge, detail] = [el("strong"), el("span"), el("span", { className: "detail" })];
  const element = el("li", {}, el("a", { className: "row", href }, title, badge, detail));
  return { element, title, badge, detail };
}

/** A list of links that are changed in place, so that a tap still lands while their text streams. @param {string} label */
export function rowList(label) {
  const element = el("ul", { className: "rows", ariaLabel: label });
  /** @type {Map<string, ReturnType<typeof rowView>>} */
  let views = new Map();

  /** @param {Row[]} rows */
  function draw(rows) {
    views = new Map(rows.map(({ href, title, badge, tone, detail }) => {
      const view = views.get(href) ?? rowView(href);
      setText(view.title, title);
      setText(view.badge, badge);
      setText(view.detail, detail);
      view.badge.className = `badge ${tone}`;
      return [href, view];
    }));
    arrange(element, [...views.values()].map((view) => view.element));
  }
  return { element, draw };
}

/** What a list shows when it has nothing. @param {string} title @param {(Node | string)[]} words */
export function emptyNote(title, ...words) {
  return el("div", { className: "empty", hidden: true }, el("h2", {}, title), el("p", {}, ...words));
}
