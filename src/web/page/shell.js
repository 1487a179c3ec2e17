// @ts-check
/** @import { Screen } from "./state.js" */

import { el, fill, setText } from "./dom.js";
import { state } from "./state.js";

const PATHS = {
  sessions: "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM7 9l3 3-3 3M13 15h4",
  questions:
    "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM9.5 9.5a2.5 2.5 0 1 1 3.8 2.1c-.8.5-1.3 1-1.3 1.9M12 16.8v.1",
  threads: "M5 4h14a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2H9l-4 4v-4a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM8 9h8M8 12.5h5",
  ask: "M21 3 3 10l7.5 3.5L14 21zM21 3 10.5 13.5",
  back: "M15 5l-7 7 7 7",
};

/** @param {keyof typeof PATHS} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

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
