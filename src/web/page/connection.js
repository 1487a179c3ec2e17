// @ts-check
/** @import { PageFrame } from "../wire.ts" */

import { request, Unpaired } from "./api.js";
import { setCovered } from "./cover.js";
import { clearUnreachable } from "./dom.js";

/** The daemon says something every 10 s. */
const SILENCE_LIMIT_MS = 25_000;
const LONGEST_RETRY_MS = 3000;
/** A page that comes back is not covered if hail answers within this time, so that it does not flash. */
const COVER_AFTER_MS = 700;

/**
 * @typedef {object} Listener
 * @property {() => Record<string, string>} focus What to follow, and from where. Asked at each connection.
 * @property {(frames: PageFrame[]) => void} onFrames
 * @property {() => void} onLost
 * @property {() => void} onRevoked
 */

/** @param {Response} response @returns {AsyncGenerator<PageFrame[]>} */
async function* eventsIn({ body }) {
  // Safari cannot iterate over a stream.
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; (piece = (await reader?.read())?.value) !== undefined;) {
    const events = (rest + piece).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) yield JSON.parse(event.slice("data: ".length));
  }
}

/** Keeps one stream open while the page is visible. Returns the function that opens it anew. @param {Listener} listener */
export function keepConnected({ focus, onFrames, onLost, onRevoked }) {
  let current = new AbortController();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  let failures = 0;
  let isRevoked = false;
  /** Set while hail has not answered since the page came back. @type {ReturnType<typeof setTimeout> | undefined} */
  let coverTimer;

  function uncover() {
    clearTimeout(coverTimer);
    coverTimer = undefined;
    setCovered(false);
  }

  /** @param {number} ms @param {() => void} next */
  function after(ms, next) {
    clearTimeout(timer);
    timer = setTimeout(next, ms);
  }

  function retry() {
    if (isRevoked) return;
    current.abort();
    onLost();
    after(Math.min(200 * 2 ** failures++, LONGEST_RETRY_MS), connect);
  }

  async function connect() {
    current.abort();
    clearTimeout(timer);
    if (document.hidden || isRevoked) return;
    const { signal } = current = new AbortController();
    try {
      after(SILENCE_LIMIT_MS, retry);
      const response = await request(`stream?${new URLSearchParams(focus())}`, { signal });
      clearUnreachable();
      for await (const frames of eventsIn(response)) {
        if (signal.aborted) return;
        if (frames[0]?.kind === "revoked") throw new Unpaired();
        failures = 0;
        uncover();
        after(SILENCE_LIMIT_MS, retry);
        onFrames(frames);
      }
    } catch (error) {
      if (error instanceof Unpaired) {
        isRevoked = true;
        clearTimeout(timer);
        uncover();
        return onRevoked();
      }
    }
    if (!signal.aborted) retry();
  }

  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && !isRevoked) coverTimer ??= setTimeout(() => setCovered(true), COVER_AFTER_MS);
    connect();
  });
  addEventListener("online", connect);
  addEventListener("offline", retry);
  return connect;
}
