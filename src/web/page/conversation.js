// @ts-check
/** @import { LineBatch, PageLine } from "../talk_wire.ts" */
/** @import { PageFrame } from "../wire.ts" */

import { fetchJson, messageOf } from "./api.js";
import { el, setText } from "./dom.js";
import { dayOf, lineView } from "./lines.js";
import { stepRow } from "./steps.js";

/** A reader who is this near the end is kept there. */
const NEAR_END_PX = 60;
/** Safari ignores a move of the view while a swipe is still rolling, so earlier lines wait for such a rest. */
const REST_MS = 120;
const EARLIER = "Show earlier";

/**
 * The lines of a session or a thread, which open at their end, or at the line `found`, and page back to their start.
 * @param {Record<string, string>} source The session or thread.
 * @param {{ above?: Node, below: Node[], found?: number, wayOn?: (line: PageLine) => Node | undefined }} parts
 */
export function conversation(source, { above, below, found, wayOn }) {
  const log = el("div", { className: "stack", role: "log", ariaLabel: "Transcript" });
  const more = el("button", { className: "quiet", hidden: true, onclick: () => showEarlier() }, EARLIER);
  const start = el("div", { className: "start" }, above);
  const column = el("div", { className: "stack" }, start, more, log, ...below);
  const element = el("main", { className: "talk", tabIndex: 0 }, column);
  const toEnd = el("button", { className: "to-end", hidden: true, ariaLabel: "Go to the end" }, "↓");
  element.append(el("div", { className: "corner-of-talk" }, toEnd));
  /** @type {Map<number, ReturnType<typeof stepRow>>} */
  const steps = new Map();
  /** @type {Map<number, HTMLElement>} */
  const views = new Map();
  /** The lines that are shown elsewhere for now, by the line or the part that shows them. */
  const elsewhere = /** @type {Map<number | "below", readonly number[]>} */ (new Map());
  /** @type {number | undefined} */
  let earlier;
  /** The cursor up to which the lines are here, the days of the first and the last, and the last scroll. */
  let [last, firstDay, lastDay, top, scrolledAt] = [0, "", "", 0, 0];
  let isAtEnd = true;
  /** @type {Promise<void> | undefined} */
  let loading;

  const distanceToEnd = () => element.scrollHeight - element.scrollTop - element.clientHeight;
  const follow = () => isAtEnd && element.scrollTo(0, element.scrollHeight);
  /** @param {number} seq */
  const isElsewhere = (seq) => [...elsewhere.values()].some((seqs) => seqs.includes(seq));
  const showEnd = () => (isAtEnd = true, follow());
  const fillUp = () => element.isConnected && element.scrollTop < 2 * element.clientHeight && showEarlier();

  /** The button floats, so it gives way to all that asks for a decision. */
  function offerEnd() {
    toEnd.hidden = isAtEnd || distanceToEnd() < NEAR_END_PX;
    if (toEnd.hidden) return;
    const own = toEnd.getBoundingClientRect();
    toEnd.hidden = [...column.querySelectorAll(".card, .worktree, .retries")]
      .map((part) => part.getBoundingClientRect())
      .some(({ top, bottom }) => top < own.bottom && bottom > own.top);
  }

  /** @param {number | "below"} where @param {readonly number[]} seqs */
  function showElsewhere(where, seqs) {
    const before = elsewhere.get(where) ?? [];
    elsewhere.set(where, seqs);
    for (const seq of [...before, ...seqs]) views.get(seq)?.toggleAttribute("hidden", isElsewhere(seq));
  }

  /** Its steers leave their places above it, and it stays under the finger. @param {PageLine} line */
  function messageView(line) {
    const view = lineView(line, wayOn?.(line), (steers) => {
      const place = view.getBoundingClientRect().top;
      showElsewhere(line.seq, steers);
      element.scrollTop += view.getBoundingClientRect().top - place;
    });
    return view;
  }

  element.onscroll = () => {
    // Text that grows also moves the end away, so only scrolling up lets go of it.
    isAtEnd = distanceToEnd() < NEAR_END_PX || (isAtEnd && element.scrollTop >= top);
    [top, scrolledAt] = [element.scrollTop, performance.now()];
    offerEnd();
    if (!isAtEnd) fillUp();
  };
  // What a tap unfolds is read from its top, which following the end would carry out of view.
  column.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("details:not([open]) > summary, .more")) isAtEnd = false;
  });
  toEnd.onclick = showEnd;
  const sizes = new ResizeObserver(() => (follow(), offerEnd()));
  sizes.observe(element);
  sizes.observe(column);

  /** With a heading before each line that begins a day. @param {readonly PageLine[]} lines @param {string} day */
  function viewsOf(lines, day) {
    return lines.flatMap((line) => {
      const step = line.step && stepRow(source, line.step);
      if (step) steps.set(line.seq, step);
      const view = step ? el("div", { className: "line tool" }, step.element) : messageView(line);
      view.hidden = isElsewhere(line.seq);
      views.set(line.seq, view);
      return day === dayOf(line) ? [view] : [el("h2", { className: "day" }, day = dayOf(line)), view];
    });
  }

  /** @param {number | undefined} seq */
  function setEarlier(seq) {
    earlier = seq;
    more.hidden = seq === undefined;
    start.hidden = !more.hidden;
  }

  /** @param {LineBatch} batch */
  function prepend({ lines, earlier }) {
    const [first, final] = [lines[0], lines.at(-1)];
    const anchor = log.querySelector(".line:not([hidden])") ?? log;
    const place = anchor.getBoundingClientRect().top;
    // A screen reader is not to say what came long ago.
    log.ariaLive = "off";
    if (final && dayOf(final) === firstDay) log.firstElementChild?.remove();
    log.prepend(...viewsOf(lines, ""));
    if (first && final) [firstDay, lastDay] = [dayOf(first), lastDay || dayOf(final)];
    setEarlier(earlier);
    element.scrollTop += anchor.getBoundingClientRect().top - place;
  }

  function showEarlier() {
    return earlier === undefined ? undefined : loading ??= loadEarlier();
  }

  async function loadEarlier() {
    try {
      const batch = await fetchJson("earlier", { ...source, before: String(earlier) });
      while (performance.now() - scrolledAt < REST_MS) await new Promise((go) => setTimeout(go, REST_MS / 2));
      setText(more, EARLIER);
      prepend(batch);
    } catch (error) {
      return setText(more, messageOf(error));
    } finally {
      loading = undefined;
    }
    if (!isAtEnd || element.scrollHeight <= element.clientHeight) fillUp();
  }

  /** Pages back as far as the line, marks it, and shows it from its top. @param {number} seq */
  async function showFound(seq) {
    while (earlier !== undefined && earlier > seq && element.isConnected) {
      const from = earlier;
      await showEarlier();
      // The button for earlier lines says why they did not come.
      if (earlier === from) return;
    }
    const view = views.get(seq);
    if (!view || view.hidden) return;
    view.classList.add("found");
    element.scrollTop += view.getBoundingClientRect().top - element.getBoundingClientRect().top - NEAR_END_PX;
    isAtEnd = distanceToEnd() < 1;
  }

  /** @param {PageFrame & { kind: "lines" }} frame */
  function append(frame) {
    if (frame.earlier !== undefined) setEarlier(frame.earlier);
    const after = Math.max(last, (frame.earlier ?? 0) - 1);
    for (const { seq, step } of frame.lines) if (step) steps.get(seq)?.draw(step);
    const lines = frame.lines.filter(({ seq }) => seq > after);
    const [first, final] = [lines[0], lines.at(-1)];
    log.ariaLive = null;
    log.append(...viewsOf(lines, lastDay));
    if (first && final) [firstDay, lastDay] = [firstDay || dayOf(first), dayOf(final)];
    last = frame.last;
  }

  return {
    element,
    /** What the stream is to follow, and from where. */
    focus: () => last > 0 ? { ...source, after: String(last) } : source,
    last: () => last,
    showEnd,
    /** For the lines that are shown below the last for now. Others come back. @param {readonly number[]} seqs */
    hideLines: (seqs) => showElsewhere("below", seqs),
    /** Shows the end, unless that would leave the top of the last line out of view. */
    showLastLine() {
      showEnd();
      const above = element.getBoundingClientRect().top -
        (log.lastElementChild?.getBoundingClientRect().top ?? Infinity);
      if (above <= NEAR_END_PX) return;
      element.scrollTop -= above;
      isAtEnd = false;
    },
    /** To be called before anything else is drawn. @param {PageFrame[]} frames */
    draw(frames) {
      isAtEnd ||= frames.length > 0 && distanceToEnd() < 1;
      const isOpening = last === 0;
      for (const frame of frames) if (frame.kind === "lines") append(frame);
      // By then the rest of the screen is drawn.
      if (found && isOpening && last > 0) queueMicrotask(() => showFound(found));
    },
  };
}
