// @ts-check
// The steps of a call or a session. A row comes without what it opens to, which may be a whole file.
/** @import { StepRow, WorkItem } from "../talk_wire.ts" */
/** @import { Part } from "../text_wire.ts" */

import { fetchJson, messageOf } from "./api.js";
import { el, fill } from "./dom.js";
import { growingParts, stepView } from "./parts.js";

/** @param {string} words @returns {Part[]} */
const saying = (words) => [{ kind: "paragraph", inlines: [words] }];

/** @param {Record<string, string>} source Its call or session. @param {StepRow} row */
export function stepRow(source, row) {
  let parts = saying("Loading…");
  /** The state of the step that `parts` are for. */
  let loaded = "";
  const view = stepView({ ...row, parts });

  async function load() {
    const { seq, state } = row;
    if (!view.element.open || loaded === state) return;
    loaded = state;
    /** @type {Part[]} */
    const found = await fetchJson("step", { ...source, seq: String(seq) })
      .catch((error) => (loaded = "", saying(messageOf(error))));
    if (row.state !== state) return;
    parts = found.length > 0 ? found : saying("Nothing more is known of this step.");
    view.draw({ ...row, parts });
  }
  view.element.addEventListener("toggle", load);

  /** @param {StepRow} now */
  function draw(now) {
    if (now.state === row.state) return;
    row = now;
    view.draw({ ...row, parts });
    load();
  }
  return { element: view.element, draw };
}

/** The steps of a call, with what its agent said between them. @param {number} call */
export function workList(call) {
  const element = el("div", { className: "work" });
  /** @type {Map<number, ReturnType<typeof stepRow>>} */
  const steps = new Map();
  /** @type {Map<number, ReturnType<typeof growingParts>>} */
  const texts = new Map();

  /** @param {WorkItem} item */
  function take(item) {
    if ("step" in item) {
      const view = steps.get(item.key) ?? stepRow({ call: String(call) }, item.step);
      if (!steps.has(item.key)) element.append(view.element);
      steps.set(item.key, view);
      return view.draw(item.step);
    }
    const view = texts.get(item.key) ?? growingParts();
    if (!texts.has(item.key)) {
      const stepBefore = steps.get(Math.floor(item.key));
      if (stepBefore) stepBefore.element.after(view.element);
      else element.prepend(view.element);
    }
    texts.set(item.key, view);
    view.draw(item.patch);
  }
  return { element, draw: (/** @type {readonly WorkItem[]} */ items) => items.forEach(take) };
}

/** A row that gets its content each time that it is opened. @param {string} label @param {() => Promise<Node>} load */
export function loadingFold(label, load) {
  const body = el("div");
  const element = el("details", { className: "fold" }, el("summary", {}, label), body);
  element.ontoggle = async () => {
    fill(body, element.open && el("p", { className: "detail" }, "Loading…"));
    if (!element.open) return;
    fill(
      body,
      await load().catch((error) => el("p", { className: "problem", role: "alert" }, messageOf(error))),
    );
  };
  return element;
}
