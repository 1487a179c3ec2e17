// @ts-check
/** @import { Screen } from "./state.js" */

import { el, fill, setText } from "./dom.js";
import { icon } from "./icons.js";
import { state } from "./state.js";

const TABS = /** @type {const} */ ([
  ["sessions", "Sessions"],
  ["questions", "Questions"],
  ["threads", "Threads"],
  ["ask", "Ask"],
]);

/** What is around every screen: its heading, the state of the connection, and the tabs. */
export function shell() {
  const back = el("a", { className: "back", ariaLabel: "Back" }, icon("back"));
  const title = el("h1", { tabIndex: -1 });
  const detail = el("p", { className: "detail" });
  const elsewhere = el("a", { className: "elsewhere", href: "#/questions", hidden: true });
  const header = el("header", {}, back, el("div", {}, title, detail), elsewhere);
  const status = el("p", { className: "status", role: "status" });
  const announcer = el("p", { className: "unseen", ariaLive: "polite" });
  const count = el("span", { className: "count" });
  const tabs = TABS.map(([name, label]) =>
    el("a", { href: `#/${name}` }, icon(name), label, name === "questions" && count)
  );
  const nav = el("nav", { ariaLabel: "Screens" }, ...tabs);

  // Safari lays its keyboard over the page, where other browsers make the page shorter.
  visualViewport?.addEventListener("resize", () => {
    if (visualViewport?.scale !== 1) return;
    document.body.style.height = `${visualViewport.height}px`;
    scrollTo(0, 0);
  });

  return {
    /** @param {Screen} screen */
    show(screen) {
      back.hidden = !screen.back;
      back.href = screen.back ?? "";
      for (const tab of tabs) tab.ariaCurrent = tab.hash === location.hash ? "page" : null;
      fill(document.body, header, status, screen.content, screen.footer ?? nav, announcer);
      title.focus();
    },
    /** @param {Screen} screen @param {boolean} isLost */
    draw(screen, isLost) {
      const [heading, words = ""] = screen.heading();
      const waiting = state.waiting?.length ?? 0;
      const unseen = waiting - screen.content.querySelectorAll(".card").length;
      setText(title, heading);
      setText(detail, words);
      setText(status, isLost ? "Not connected. Trying again…" : "");
      setText(count, waiting > 0 ? String(waiting) : "");
      setText(announcer, unseen > 0 ? `${unseen} waiting for you under Questions` : "");
      setText(elsewhere, `${unseen} waiting`);
      elsewhere.hidden = !screen.back || unseen === 0;
      document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${heading} · hail`;
    },
  };
}
