// @ts-check
// The work that waits in a thread's worktrees: its diff, Apply and Discard.
/** @import { ApplyResult, WorktreeRow } from "../talk_wire.ts" */

import { fetchJson, post } from "./api.js";
import { arrange, attempts, el, fill, setText, tapGuard } from "./dom.js";
import { partsView } from "./parts.js";
import { loadingFold } from "./steps.js";

const STATES = { working: "In use", unapplied: "Not applied", applied: "Applied" };

/** @param {WorktreeRow} row @param {(words: string) => void} tell */
function worktreeView({ name: worktree, target, agent, state, summary, folder }, tell) {
  const { problem, run } = attempts();
  const choice = el("div", { className: "stack tight" });
  const hold = tapGuard((isHeld) => choice.inert = isHeld);
  /** @param {string} label @param {string} className @param {() => void} onclick */
  const button = (label, className, onclick) => el("button", { className, onclick }, label);
  /** @param {(Node | false)[]} buttons */
  const row = (...buttons) => el("div", { className: "choices" }, ...buttons);
  /** @param {(Node | string)[]} words */
  const detail = (...words) => el("p", { className: "detail" }, ...words);
  /** @param {(Node | false)[]} children */
  const offer = (...children) => (fill(choice, ...children), hold());

  async function apply(markers = false) {
    tell("");
    const result = /** @type {ApplyResult} */ (await post("apply", { worktree, markers }));
    if (result.isBlocked) return offerWaysOn(result);
    tell(result.text);
    // The markers are in the files now, and applying again would only add more.
    if (result.conflicts.length > 0) offer(row(button("Discard", "danger", confirmDiscard)));
  }

  function offerApply() {
    offer(
      folder
        ? detail(`Apply brings it into ${folder}.`)
        : detail("To apply it, run this in the project: ", el("code", {}, `hail apply ${target}`)),
      row(
        button("Discard", "danger", confirmDiscard),
        !!folder && button("Apply", "primary", () => run(apply)),
      ),
    );
  }

  /** @param {ApplyResult} conflict */
  function offerWaysOn({ text, conflicts }) {
    const files = el("ul", { className: "files" }, ...conflicts.map((path) => el("li", {}, path)));
    offer(
      el("div", { className: "reason", role: "alert" }, el("p", {}, text), files),
      detail(
        "Write both sides into the files, or undo your own changes there and apply again, or drop this work.",
      ),
      button("Apply with conflict markers", "", () => run(() => apply(true))),
      row(button("Discard", "danger", confirmDiscard), button("Apply again", "", () => run(apply))),
    );
  }

  function confirmDiscard() {
    const discard = () => post("discard", { worktree }).then(() => tell(`Discarded ${agent}’s worktree.`));
    offer(
      el("p", { role: "alert" }, `Discard ${agent}’s work? It cannot be brought back.`),
      // Keep takes the place of Discard, where a second tap lands.
      row(button("Keep", "", offerApply), button("Yes, discard", "danger", () => run(discard))),
    );
  }

  const diff = loadingFold(state === "working" ? "Diff so far" : "Diff", async () => {
    const parts = await fetchJson("diff", { worktree });
    return parts.length > 0 ? partsView(parts) : detail("No files changed.");
  });
  if (state === "unapplied") offerApply();
  const badge = el("span", { className: `badge ${state === "unapplied" ? "asking" : ""}` }, STATES[state]);
  return el(
    "section",
    { className: "worktree", ariaLabel: `Worktree of ${agent}` },
    el("div", { className: "title" }, el("strong", {}, `${agent}’s worktree`), badge),
    summary && detail(summary),
    diff,
    state === "unapplied" && choice,
    problem,
  );
}

export function worktreeList() {
  const list = el("div", { className: "stack" });
  const outcome = el("p", { className: "remark", role: "status" });
  /** By all that is known of each, so that no yes outlasts the work that it was for. @type {Map<string, HTMLElement>} */
  let views = new Map();
  return {
    elements: [list, outcome],
    /** @param {readonly WorktreeRow[]} rows */
    draw(rows) {
      if (rows.some(({ state }) => state === "working")) setText(outcome, "");
      views = new Map(rows.map((row) => {
        const key = JSON.stringify(row);
        return [key, views.get(key) ?? worktreeView(row, (words) => setText(outcome, words))];
      }));
      arrange(list, [...views.values()]);
    },
  };
}
