// @ts-check
// The steps of a call or a session. A row comes without what it opens to, which may be a whole file.
/** @import { PageLine, StepRow, WorkItem } from "../talk_wire.ts" */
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

/**
 * The steps and steers of a call, with what its agent said between them.
 * @param {number} call
 * @param {(steer: PageLine) => Element} steerView
 */
export function workList(call, steerView) {
  const element = el("div", { className: "work" });
  /** The key of each child, in order. @type {number[]} */
  const keys = [];
  /** @type {Map<number, ReturnType<typeof stepRow>>} */
  const steps = new Map();
  /** @type {Map<number, ReturnType<typeof growingParts>>} */
  const texts = new Map();
  /** The `seq` of each steer's line. @type {Set<number>} */
  const steers = new Set();

  /** @param {number} key @param {Element} view */
  function place(key, view) {
    const at = keys.findLastIndex((other) => other < key) + 1;
    element.insertBefore(view, at < keys.length ? element.children.item(at) : null);
    keys.splice(at, 0, key);
  }

  /** @param {WorkItem} item */
  function take(item) {
    if ("steer" in item) {
      if (!steers.has(item.steer.seq)) place(item.key, steerView(item.steer));
      return void steers.add(item.steer.seq);
    }
    if ("step" in item) {
      const view = steps.get(item.key) ?? stepRow({ call: String(call) }, item.step);
      if (!steps.has(item.key)) place(item.key, view.element);
      steps.set(item.key, view);
      return view.draw(item.step);
    }
    const view = texts.get(item.key) ?? growingParts();
    if (!texts.has(item.key)) place(item.key, view.element);
    texts.set(item.key, view);
    view.draw(item.patch);
  }
  return { element, steers, draw: (/** @type {readonly WorkItem[]} */ items) => items.forEach(take) };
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
