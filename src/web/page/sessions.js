// @ts-check
/** @import { SessionRow } from "../wire.ts" */
/** @import { Screen } from "./state.js" */

import { post } from "./api.js";
import { composer, conversation } from "./conversation.js";
import { state, waitingIn } from "./state.js";

const BADGES = {
  idle: "Ready",
  busy: "Working",
  failed: "Failed",
  offline: "Offline",
  ended: "Ended",
  asking: "Needs you",
};
const REMARKS = {
  idle: "",
  busy: "Working…",
  waiting: "",
  failed: "Its last turn failed.",
  offline: "This session is offline. It catches up when it is back.",
  ended: "This session has ended.",
};

/** @param {SessionRow} session */
const toneOf = (session) =>
  session.state === "waiting" || waitingIn(session.thread).length > 0 ? "asking" : session.state;

/** @param {string} session @returns {Screen} */
export function sessionScreen(session) {
  const find = () => state.sessions?.find(({ id }) => id === session);
  /** @type {string | undefined} */
  let name;
  const talk = conversation();
  const box = composer(`prompt ${session}`, "Prompt", {
    send: (text, ref) => post("prompt", { session, text, ref }).then(talk.showEnd),
    stop: () => post("stop", { session }),
  });
  return {
    heading() {
      const row = find();
      return row ? [row.name, `${BADGES[toneOf(row)]} · ${row.dir}`] : ["Session"];
    },
    back: "#/sessions",
    content: talk.element,
    footer: box.element,
    focus: () => ({ session, ...talk.position() }),
    draw(frames) {
      const row = find();
      name = row?.name ?? name;
      // After /new, or a restart of its program, another session has the name.
      const heir = row ? undefined : state.sessions?.find((other) => other.name === name);
      if (heir) return location.replace(`#/sessions/${encodeURIComponent(heir.id)}`);
      const remark = row ? REMARKS[row.state] : state.sessions ? "This session is not shared any more." : "";
      talk.draw(frames, waitingIn(row?.thread), remark);
      const isWorking = row?.state === "busy" || row?.state === "waiting";
      const canSend = isWorking || row?.state === "idle" || row?.state === "failed";
      box.draw({ canSend, isWorking, canSteer: true, hint: "Write a prompt" });
    },
  };
}
