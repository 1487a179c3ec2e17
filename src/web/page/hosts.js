// @ts-check
/** @import { FarTaskView } from "../list_wire.ts" */
/** @import { Screen } from "./state.js" */

import { fetchJson } from "./api.js";
import { attempts, el, fill, setText } from "./dom.js";
import { partsView } from "./parts.js";
import { when } from "./times.js";

const RUNNING_MS = 5000;
const RETRY_MS = 15_000;

/**
 * Looks again and again while `content` is on screen. The function that it returns starts that, and is for each draw,
 * since a hidden page stops it.
 * @param {HTMLElement} content
 * @param {() => Promise<number | undefined>} look Resolves to the wait before the next look, if there is to be one.
 */
export function polling(content, look) {
  let isOn = false;
  async function next() {
    isOn = content.isConnected && !document.hidden;
    if (!isOn) return;
    const ms = await look().catch(() => RETRY_MS);
    if (ms !== undefined) setTimeout(next, ms);
  }
  return () => void (isOn || next());
}

/** A task of another machine. @param {string} host @param {string} id @returns {Screen} */
export function farTaskScreen(host, id) {
  const { problem, run } = attempts();
  const remark = el("p", { className: "remark" }, `Asking ${host}…`);
  const body = el("div", { className: "stack" });
  const content = el("main", { className: "stack" }, body, problem, remark);

  /** @param {FarTaskView} task */
  function show(task) {
    fill(
      body,
      el("h2", { dir: "auto" }, task.title),
      el("p", { className: "detail" }, `${task.facts} · ${when(task.time)}`),
      task.error && el("p", { className: "problem" }, task.error),
      partsView(task.parts),
    );
  }

  const draw = polling(content, async () => {
    /** @type {FarTaskView | undefined} */
    let task;
    await run(async () => task = await fetchJson("far-task", { host, id }));
    setText(remark, task?.remark ?? "");
    if (!task) return RETRY_MS;
    show(task);
    return task.isActive ? RUNNING_MS : undefined;
  });
  return { heading: () => [`On ${host}`, id], back: "#/", content, draw };
}
