// Draws the screen after each key and each change, until something ends it.

import { settlesBefore, settlesWithin, until, Wakeup } from "../base/async.ts";
import { checkAccess } from "../calls/access.ts";
import { applyRetention } from "../calls/retention.ts";
import { reap } from "../store/reap.ts";
import type { Display } from "./drawing/display.ts";
import { layOut } from "./layout.ts";
import type { ScreenHost } from "./parts.ts";
import { Screen } from "./screen.ts";
import { WatchedConfig } from "./watched_config.ts";

/** Ink and React read these variables as they load. Agents never see them, since hail took its copy earlier. */
async function loadDisplay(): Promise<typeof Display> {
  Object.assign(process.env, { NODE_ENV: "production", DEV: "false", FORCE_COLOR: "1" });
  return (await import("./drawing/display.ts")).Display;
}

/** Other processes' writes cause a frame at most this often. */
const PACE_MS = 200;
const CLOCK_MS = 1000;
/** Waiting for the journal's lock holds up the keys. */
const LOCK_WAIT_MS = 1000;
const RESTORE_LIMIT_MS = 2000;
const QUIT = Symbol("quit");

function draw(screen: Screen, display: Display): void {
  // No process reports that a worker or an asker has died, or that a deadline has passed.
  screen.attempt(() => void reap(screen.journal));
  screen.browser.refresh();
  display.show(layOut(screen, display.size));
}

/** Has a new frame drawn at once. */
class Redraw {
  readonly wakeup = new Wakeup();
  isWanted = false;

  readonly ask = (): void => {
    this.isWanted = true;
    this.wakeup.ring();
  };
}

/** Resolves once a frame is asked for, another process has written to the journal, or the clocks need redrawing. */
async function awaitNews({ journal, signal }: Screen, redraw: Redraw, version: number): Promise<void> {
  const since = performance.now();
  const hasNews = (waitedMs: number): boolean =>
    redraw.isWanted || waitedMs >= CLOCK_MS || (waitedMs >= PACE_MS && journal.dataVersion() !== version);
  await until(() => hasNews(performance.now() - since) || undefined, signal, redraw.wakeup);
  redraw.isWanted = false;
}

async function keepDrawing(screen: Screen, display: Display, redraw: Redraw): Promise<void> {
  const { signal, config, browser, journal } = screen;
  await settlesBefore(display.ready, signal);
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    const isReloaded = await config.refresh();
    // The message replaces any error, which may be about the file as it was before.
    if (isReloaded) screen.message = { text: "Reloaded the agents file." };
    checkAccess(screen.services(), "all", "hail tui");
    const version = journal.dataVersion();
    draw(screen, display);
    if (isFirst || isReloaded) browser.load(false);
    if (isFirst) screen.attempt(() => applyRetention(screen.services()));
    await awaitNews(screen, redraw, version);
  }
}

/** Resolves when the person quits, and throws whatever else ends it. Either way the terminal is as it was. */
export async function runScreen(host: ScreenHost, interrupt: AbortSignal): Promise<void> {
  const [Display, config] = await Promise.all([loadDisplay(), WatchedConfig.open(host.environment)]);
  const ending = new AbortController();
  const signal = AbortSignal.any([interrupt, ending.signal]);
  const end = (reason: unknown = QUIT): void => ending.abort(reason);
  const redraw = new Redraw();
  const screen = new Screen(host, config, { signal, end, update: redraw.ask });
  screen.journal.limitWaiting(LOCK_WAIT_MS);
  // Keys that were typed ahead come before the first frame.
  screen.browser.refresh();

  // Left to Deno, an uncaught error would end the process with the terminal still raw.
  function onCrash(event: ErrorEvent | PromiseRejectionEvent): void {
    event.preventDefault();
    end("reason" in event ? event.reason : event.error);
  }
  addEventListener("error", onCrash);
  addEventListener("unhandledrejection", onCrash);

  const display = new Display({
    hasColor: !host.environment.variables.NO_COLOR,
    onKey: (key) => signal.aborted || screen.press(key),
    onResize: redraw.ask,
    onEnd: end,
  });
  await keepDrawing(screen, display, redraw).catch(end);
  screen.reader?.page.close?.();
  // A terminal that has gone never takes the last bytes.
  await settlesWithin(display.close(), RESTORE_LIMIT_MS);
  // A message that was just sent must still reach its worker.
  await Promise.all(screen.pending);
  if (signal.reason !== QUIT) throw signal.reason;
}
