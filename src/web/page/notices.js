// @ts-check
/** @import { PageNotice } from "../list_wire.ts" */

import { post } from "./api.js";
import { fileLink } from "./card_view.js";
import { arrange, attempts, el, setText, tapGuard } from "./dom.js";
import { partsView } from "./parts.js";
import { when } from "./times.js";

/** @param {PageNotice} notice */
function noticeView({ id, title, from, time, parts, attachments }) {
  const { problem, run } = attempts();
  const onclick = () => run(() => post("mark-read", { marks: [{ notice: id }] }));
  return el(
    "article",
    { className: "stack note", ariaLabel: title || "Notice" },
    el("p", { className: "kicker" }, el("strong", {}, "Notice"), el("span", {}, when(time))),
    title && el("h2", { dir: "auto" }, title),
    el("p", { className: "detail" }, `From ${from}`),
    parts.length > 0 && partsView(parts),
    ...attachments.map(fileLink),
    el("button", { onclick }, "Dismiss"),
    problem,
  );
}

export function noticeList() {
  const more = el("p", { className: "remark" });
  const element = el("section", { className: "stack", ariaLabel: "Notices", hidden: true });
  /** @type {Map<string, HTMLElement>} */
  let views = new Map();
  const hold = tapGuard((isHeld) => {
    for (const button of element.querySelectorAll("button")) button.disabled = isHeld;
  });

  /** @param {readonly PageNotice[]} notices @param {number} count */
  function draw(notices, count) {
    views = new Map(notices.map((notice) => [notice.id, views.get(notice.id) ?? noticeView(notice)]));
    element.hidden = count === 0;
    setText(more, count > notices.length ? `${count - notices.length} more come as you dismiss these.` : "");
    if (arrange(element, [...views.values(), more])) hold();
  }
  return { element, draw };
}
