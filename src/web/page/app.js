// @ts-check
/** @import { PageFrame, Me } from "../wire.ts" */

import { tidyAlerts, watchAlerts } from "./alerts.js";
import { post } from "./api.js";
import { keepConnected } from "./connection.js";
import { clearUnreachable } from "./dom.js";
import { forgetPairing, showRevoked } from "./pairing.js";
import { screenAtAddress } from "./routes.js";
import { shell } from "./shell.js";
import { absorb, state } from "./state.js";

/** @param {Me} me */
export function start(me) {
  const around = shell();
  let screen = screenAtAddress(me);
  let isLost = false;
  let reported = "";
  const page = crypto.getRandomValues(new Uint32Array(2)).join("-");
  let turn = 0;

  /** @param {PageFrame[]} frames */
  function draw(frames = []) {
    screen.draw(frames);
    around.draw(screen, isLost);
  }

  /**
   * Starts the questions' clocks, and tells hail which questions this page has no answer for: those whose time is
   * up, and all of them when the page is hidden. A report that fails is made again at the next frame.
   */
  function reportShown(isAway = document.hidden) {
    const cards = state.waiting ?? [];
    const ids = cards.map(({ id }) => id);
    const unanswered = cards.filter(({ id, isOverdue }) => (isAway || isOverdue) && !state.answered.has(id))
      .map(({ id }) => id);
    if (ids.length === 0 || `${ids} ${unanswered}` === reported) return;
    reported = `${ids} ${unanswered}`;
    post("seen", { page, turn: ++turn, ids, unanswered }, { keepalive: isAway }).catch(() => reported = "");
  }
  document.addEventListener("visibilitychange", () => reportShown());
  addEventListener("pagehide", () => reportShown(true));

  const connect = keepConnected({
    focus: () => screen.focus?.() ?? {},
    onFrames(frames) {
      if (!state.isConnected) clearUnreachable();
      [state.isConnected, isLost] = [true, false];
      frames.forEach(absorb);
      draw(frames);
      const marks = frames.filter(({ kind }) => kind === "unread");
      // If this fails, the next connection tells of the mark again.
      if (marks.length > 0) post("mark-read", { marks }).catch(() => {});
      if (frames.some(({ kind }) => kind === "waiting")) tidyAlerts();
      reportShown();
    },
    onLost() {
      [state.isConnected, isLost] = [false, true];
      draw();
    },
    onRevoked() {
      onhashchange = null;
      showRevoked();
      forgetPairing();
    },
  });

  function open() {
    around.show(screen);
    draw();
    connect();
  }

  onhashchange = () => {
    screen = screenAtAddress(me);
    open();
  };
  open();
  watchAlerts();
}
