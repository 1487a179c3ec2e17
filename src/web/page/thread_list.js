// @ts-check
/** @import { Screen } from "./state.js" */

import { el } from "./dom.js";
import { emptyNote, rowList } from "./rows.js";
import { state, waitingIn } from "./state.js";
import { ago } from "./times.js";

const BADGES = {
  running: { badge: "Working", tone: "busy" },
  stopped: { badge: "Stopped", tone: "ended" },
  asking: { badge: "Needs you", tone: "asking" },
  quiet: { badge: "", tone: "" },
};

/** @param {string} host @returns {Screen} */
export function threadsScreen(host) {
  const list = rowList("Threads");
  const empty = emptyNote("No threads yet", "What you and your agents ask each other shows here.");
  return {
    heading: () => ["Threads", host],
    content: el("main", {}, list.element, empty),
    focus: () => ({ threads: "" }),
    draw() {
      empty.hidden = state.threads?.length !== 0;
      list.draw((state.threads ?? []).map((row) => ({
        href: `#/threads/${row.id}`,
        title: row.title,
        detail: `${row.who} · ${ago(row.last)}`,
        ...BADGES[waitingIn(row.id).length > 0 ? "asking" : row.state],
      })));
    },
  };
}
