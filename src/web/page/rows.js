// @ts-check
/** @import { WorkRow } from "../list_wire.ts" */

import { arrange, el, setText } from "./dom.js";
import { waitingIn } from "./state.js";
import { when } from "./times.js";

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string} [href] Absent for what cannot be opened here.
 * @property {string} title
 * @property {string} badge
 * @property {string} tone
 * @property {string} [detail]
 * @property {(string | undefined)[]} facts
 * @property {number} [time]
 * @property {boolean} [isUnread]
 */

/** @param {WorkRow} row @returns {Row} */
export function workRow(row) {
  const { id, host, who, changes, isElsewhere, isSession, found } = row;
  const href = host
    ? `#/hosts/${encodeURIComponent(host)}/${encodeURIComponent(id)}`
    : `#/${isSession ? "sessions" : "threads"}/${encodeURIComponent(id)}${found ? `/${found}` : ""}`;
  const facts = [host ? `${who} on ${host}` : who, changes];
  const asking = !host && waitingIn(id).length > 0 && { badge: "Needs you", tone: "asking" };
  return { ...row, key: href, href: isElsewhere ? undefined : href, facts, ...asking };
}

/** @param {string | undefined} href */
function rowView(href) {
  const parts = {
    title: el("strong", { dir: "auto" }),
    badge: el("span"),
    detail: el("span", { className: "detail gist" }),
    facts: el("span", { className: "detail facts" }),
    time: el("span", { className: "detail time" }),
    mark: el("span", { className: "unseen" }),
  };
  const { title, badge, detail, facts, time, mark } = parts;
  const body = href ? el("a", { href }) : el("div");
  body.append(title, badge, detail, facts, time, mark);
  return { element: el("li", {}, body), body, ...parts };
}

/** A list of links that are changed in place, so that a tap still lands while their text streams. @param {string} label */
export function rowList(label) {
  const element = el("ul", { className: "rows", ariaLabel: label });
  /** @type {Map<string, ReturnType<typeof rowView>>} */
  let views = new Map();

  /** @param {readonly Row[]} rows */
  function draw(rows) {
    views = new Map(rows.map(({ key, href, title, badge, tone, detail = "", facts, time, isUnread }) => {
      const view = views.get(key) ?? rowView(href);
      setText(view.title, title);
      setText(view.badge, badge);
      setText(view.detail, detail);
      setText(view.facts, facts.filter(Boolean).join(" · "));
      setText(view.time, time ? when(time) : "");
      setText(view.mark, isUnread ? "Unread" : "");
      view.badge.className = `badge ${tone}`;
      view.body.className = `listed ${tone}${isUnread ? " unread" : ""}`;
      return [key, view];
    }));
    arrange(element, [...views.values()].map((view) => view.element));
  }
  return { element, draw };
}

/** Rows under a heading, which goes with them. @param {string} title @param {HTMLElement[]} controls */
export function rowGroup(title, ...controls) {
  const list = rowList(title);
  const heading = el("div", { className: "group-heading" }, el("h2", {}, title), ...controls);
  const element = el("div", { hidden: true }, heading, list.element);
  /** @param {readonly Row[]} rows */
  function draw(rows) {
    element.hidden = rows.length === 0;
    list.draw(rows);
  }
  return { element, draw };
}

/** What a list shows when it has nothing. @param {string} title @param {(Node | string)[]} words */
export function emptyNote(title, ...words) {
  return el("div", { className: "empty", hidden: true }, el("h2", {}, title), el("p", {}, ...words));
}
