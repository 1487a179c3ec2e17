// @ts-check
/** @import { OpenCall, PageLine, RaceTable, ThreadState } from "../talk_wire.ts" */
/** @import { PageFrame } from "../wire.ts" */
/** @import { Screen } from "./state.js" */

import { post } from "./api.js";
import { cardList } from "./cards.js";
import { composer } from "./composer.js";
import { conversation } from "./conversation.js";
import { arrange, attempts, el, fill, setText, tapGuard } from "./dom.js";
import { lineView } from "./lines.js";
import { emptyNote } from "./rows.js";
import { state, waitingIn } from "./state.js";
import { workList } from "./steps.js";
import { worktreeList } from "./worktrees.js";

/** By permissions. @type {Record<string, string>} */
const RETRIES = {
  edit: "Retry, and let it edit files",
  ask: "Retry, and ask me each time",
  full: "Retry with full permissions",
};

/** @param {number} call */
function callView(call) {
  const [work, doing] = [workList(call, lineView), el("p", { className: "doing detail" })];
  return { work, doing, element: el("section", { ariaLabel: "Reply so far" }, work.element, doing) };
}

/** The calls that have not ended. They are outside the log, so that a screen reader says a reply once, when it is whole. */
function openCalls() {
  const element = el("div", { className: "stack" });
  /** @type {Map<number, ReturnType<typeof callView>>} */
  const views = new Map();
  /** @param {number} call */
  function viewOf(call) {
    const view = views.get(call) ?? callView(call);
    views.set(call, view);
    return view;
  }

  /** @param {PageFrame[]} frames @param {readonly OpenCall[]} calls */
  function draw(frames, calls) {
    for (const call of views.keys()) if (!calls.some((open) => open.call === call)) views.delete(call);
    for (const frame of frames) if (frame.kind === "work") viewOf(frame.call).work.draw(frame.items);
    for (const { call, agent, doing } of calls) setText(viewOf(call).doing, `${agent} ${doing}…`);
    arrange(element, calls.map(({ call }) => viewOf(call).element));
  }
  return { element, draw, steers: () => [...views.values()].flatMap(({ work }) => [...work.steers]) };
}

/** @param {RaceTable} race @param {string} own The thread on the screen. */
function raceView({ headings, racers }, own) {
  const rows = racers.map(({ thread, cells: [agent, ...facts] }) =>
    el(
      "tr",
      { ariaCurrent: thread === own ? "true" : null },
      el(
        "td",
        {},
        thread === own ? agent : el("a", { href: `#/threads/${encodeURIComponent(thread)}` }, agent),
      ),
      ...facts.map((fact) => el("td", {}, fact)),
    )
  );
  const head = el("thead", {}, el("tr", {}, ...headings.map((heading) => el("th", {}, heading))));
  const table = el("table", {}, el("caption", {}, "Race"), head, el("tbody", {}, ...rows));
  return el("div", { className: "table", tabIndex: 0 }, table);
}

/** @param {string} thread @param {number} [found] The line at which it opens. @returns {Screen} */
export function threadScreen(thread, found) {
  /** @type {ThreadState | undefined} */
  let known;
  let [read, drawnRace] = [0, ""];
  /** Each failed task's Retry. @type {Map<string, HTMLElement>} */
  const retries = new Map();

  /** @param {PageLine} line */
  function wayOn({ ending }) {
    const task = ending?.reason && ending.task;
    if (!task) return undefined;
    const { problem, run } = attempts();
    /** @param {string} label @param {string} [permissions] */
    const retry = (label, permissions) =>
      el(
        "button",
        { onclick: () => run(() => post("retry", { task, permissions }).then(talk.showEnd)) },
        label,
      );
    // Full permissions are one tap away only where nothing less would help.
    const levels = (ending.unblockedBy ?? []).filter((level, i) => level !== "full" || i === 0);
    const wider = levels.map((level) => retry(RETRIES[level] ?? `Retry with ${level}`, level));
    const hidden = !known?.retryable.includes(task);
    const plain = retry(wider.length > 0 ? "Retry as it was" : "Retry");
    retries.set(task, el("div", { className: "retries", hidden }, ...wider, plain, problem));
    tapGuard((isHeld) => wider.forEach((button) => button.disabled = isHeld))();
    return retries.get(task);
  }

  const [calls, cards, worktrees] = [openCalls(), cardList(), worktreeList()];
  const race = el("div", { className: "parts race", hidden: true });
  const remark = el("p", { className: "remark" });
  const request = el("a", { className: "way", hidden: true }, "See the request");
  const unknown = emptyNote("There is no such thread", "It may have been pruned, or be on another machine.");
  const warning = el("p", { className: "warning", role: "status", hidden: true });
  const below = [
    warning,
    calls.element,
    race,
    ...worktrees.elements,
    remark,
    request,
    cards.element,
    unknown,
  ];
  const talk = conversation({ thread }, { below, wayOn, found });
  const box = composer(`thread ${thread}`, "Message", {
    async send(message, ref, ifBusy) {
      const result = await post("follow-up", { thread, message, ref, ifBusy });
      talk.showEnd();
      return result;
    },
    stop: () => post("stop-thread", { thread }),
  });
  const resume = el("button", { onclick: () => box.run(() => post("resume-thread", { thread })) }, "Resume");
  box.element.append(resume);

  /** A report that fails is made again at the next frame. */
  function markRead() {
    if (document.hidden || read === talk.last()) return;
    post("read-thread", { thread, last: read = talk.last() }).catch(() => read = 0);
  }

  /** @param {ThreadState} known */
  function drawFoot({ calls, place, isStopped, takesFollowUp }) {
    const [isWorking, agent] = [calls.length > 0, calls[0]?.agent ?? place?.agent];
    box.draw({
      canSend: takesFollowUp || isWorking,
      canQueue: takesFollowUp,
      isWorking,
      hint: isWorking ? `Tell ${agent} more` : `Ask ${agent}`,
      settings: place?.settings ?? [],
      folder: place?.folder,
    });
    box.entry.hidden = isStopped || !(takesFollowUp || isWorking);
    resume.hidden = !isStopped;
    box.element.hidden = !place && box.entry.hidden && !isStopped;
  }

  return {
    heading: () => [known?.title || "Thread", [known?.place?.agent, thread].filter(Boolean).join(" · ")],
    back: "#/threads",
    content: talk.element,
    footer: box.element,
    focus: talk.focus,
    draw(frames) {
      const isOpening = talk.last() === 0;
      for (const frame of frames) if (frame.kind === "thread") known = frame.state;
      talk.draw(frames);
      cards.draw(waitingIn(thread));
      if (!known) return;
      calls.draw(frames, known.calls);
      talk.hideLines([...calls.steers(), ...waitingIn(thread).flatMap(({ line }) => line ?? [])]);
      // The call's ending says what came of them.
      if (known.exists && known.calls.length === 0) state.warnings.delete(thread);
      setText(warning, state.warnings.get(thread)?.join("\n") ?? "");
      warning.hidden = !warning.textContent;
      worktrees.draw(known.worktrees);
      for (const [task, retry] of retries) retry.hidden = !known.retryable.includes(task);
      if (known.race && drawnRace !== JSON.stringify(known.race)) fill(race, raceView(known.race, thread));
      [drawnRace, race.hidden] = [JSON.stringify(known.race), !known.race];
      setText(remark, known.isStopped ? "This thread is stopped." : known.request?.text ?? "");
      request.hidden = !known.request?.hasEnded;
      request.href = `#/cards/${known.request?.id}`;
      unknown.hidden = known.exists || waitingIn(thread).length > 0;
      drawFoot(known);
      // A finished call is read from its top, where it says why it failed.
      if (isOpening && known.calls.length === 0 && waitingIn(thread).length === 0) talk.showLastLine();
      markRead();
    },
  };
}
