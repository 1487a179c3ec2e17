// @ts-check
/** @import { ThreadState } from "../wire.ts" */
/** @import { Screen } from "./state.js" */

import { post } from "./api.js";
import { composer, conversation } from "./conversation.js";
import { el } from "./dom.js";
import { waitingIn } from "./state.js";

/** @param {string} thread @returns {Screen} */
export function threadScreen(thread) {
  /** @type {ThreadState} */
  let known = { isStopped: false, running: [] };
  const talk = conversation();
  const box = composer(`thread ${thread}`, "Message", {
    send: (message, ref) =>
      post("ask", { agent: known.lastAsk?.agent, thread, message, ref }).then(talk.showEnd),
    stop: () => post("stop-thread", { thread }),
  });
  const resume = el("button", { onclick: () => box.run(() => post("resume-thread", { thread })) }, "Resume");
  box.element.append(resume);
  return {
    heading: () => [known.lastAsk?.agent ?? "Thread", thread],
    back: "#/threads",
    content: talk.element,
    footer: box.element,
    focus: () => ({ thread, ...talk.position() }),
    draw(frames) {
      for (const frame of frames) if (frame.kind === "thread") known = frame.state;
      const { isStopped, running, lastAsk } = known;
      const isWorking = running.length > 0;
      const progress = isWorking ? `Waiting for ${running.join(", ")}…` : "";
      talk.draw(frames, waitingIn(thread), isStopped ? "This thread is stopped." : progress);
      const place = lastAsk?.folder ? `, in ${lastAsk.folder}` : "";
      const hint = lastAsk ? `Ask ${lastAsk.agent} (${lastAsk.mode}${place})` : "";
      box.draw({ canSend: lastAsk !== undefined, isWorking, hint });
      box.entry.hidden = isStopped;
      resume.hidden = !isStopped;
      box.element.hidden = !lastAsk && !isWorking && !isStopped;
    },
  };
}
