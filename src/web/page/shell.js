// @ts-check
/** @import { Screen } from "./state.js" */

import { el, fill, setText } from "./dom.js";
import { state } from "./state.js";

const PATHS = {
  sessions: "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM7 9l3 3-3 3M13 15h4",
  home: "M4 11l8-7 8 7v8a1 1 0 0 1-1 1h-4v-6H9v6H5a1 1 0 0 1-1-1z",
  settings:
    "M4 7h9M17 7h3M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM4 17h3M11 17h9M9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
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
  ["home", "#/", "Home"],
  ["threads", "#/threads", "Threads"],
  ["sessions", "#/sessions", "Sessions"],
  ["ask", "#/ask", "Ask"],
]);

/** What is around every screen: its heading, the state of the connection, and the tabs. */
export function shell() {
  const back = el("a", { className: "back", ariaLabel: "Back" }, icon("back"));
  const title = el("h1", { tabIndex: -1 });
  const detail = el("p", { className: "detail" });
  const elsewhere = el("a", { className: "elsewhere", href: "#/", hidden: true });
  const settings = el(
    "a",
    { className: "corner", href: "#/settings", ariaLabel: "Settings" },
    icon("settings"),
  );
  const header = el("header", {}, back, el("div", {}, title, detail), elsewhere, settings);
  const status = el("p", { className: "status", role: "status" });
  const announcer = el("p", { className: "unseen", ariaLive: "polite" });
  const count = el("span", { className: "count" });
  const tabs = TABS.map(([name, href, label]) =>
    el("a", { href }, icon(name), label, name === "home" && count)
  );
  const nav = el("nav", { ariaLabel: "Screens" }, ...tabs);
  /** Back leads to the list that the person came from. @type {string | undefined} */
  let lastTab;
  /** Where that list was scrolled to. */
  let lastTop = 0;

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
      settings.hidden = !back.hidden;
      const top = !screen.back && lastTab === location.hash ? lastTop : 0;
      if (!screen.back) {
        [lastTab, lastTop] = [location.hash, top];
        screen.content.addEventListener("scroll", () => lastTop = screen.content.scrollTop);
        // By then the screen has drawn what it knew before.
        queueMicrotask(() => screen.content.scrollTop = top);
      }
      back.href = lastTab ?? screen.back ?? "";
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
      setText(announcer, unseen > 0 ? `${unseen} waiting for you under Home` : "");
      setText(elsewhere, `${unseen} waiting`);
      elsewhere.hidden = !screen.back || unseen === 0;
      document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${heading} · hail`;
    },
  };
}
