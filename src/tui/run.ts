// Draws the screen after each key and each change, until something ends it.

import { settlesBefore, settlesWithin, Wakeup } from "../base/async.ts";
import { checkAccess } from "../calls/access.ts";
import { applyRetention } from "../calls/retention.ts";
import { reap } from "../store/reap.ts";
import type { Display } from "./drawing/display.ts";
import { loadDisplay } from "./drawing/load_display.ts";
import { layOut } from "./layout.ts";
import type { Host } from "./parts.ts";
import { Screen } from "./screen.ts";
import { WatchedConfig } from "./watched_config.ts";

const TICK_MS = 200;
const CLOCK_MS = 1000;
/** Waiting for the journal's lock holds up the keys. */
const LOCK_WAIT_MS = 1000;
const RESTORE_LIMIT_MS = 2000;
const QUIT = Symbol("quit");

/** Records what only a look can find out: that a worker or an asker has died, or a deadline has passed. */
function tidy({ journal }: Screen): void {
  reap(journal);
}

function draw(screen: Screen, display: Display): void {
  screen.attempt(() => tidy(screen));
  screen.browser.refresh();
  display.show(layOut(screen, display.size));
}

/** Resolves at `bell`, once another process has written to the journal, or when the clocks need redrawing. */
async function awaitNews({ journal, signal, loop }: Screen, bell: Wakeup, version: number): Promise<void> {
  const look = setInterval(() => {
    try {
      if (journal.dataVersion() !== version) bell.ring();
    } catch (error) {
      loop.end(error);
    }
  }, TICK_MS);
  await bell.wait(CLOCK_MS, signal);
  clearInterval(look);
}

async function keepDrawing(screen: Screen, display: Display, bell: Wakeup): Promise<void> {
  const { signal, config, browser, journal, environment } = screen;
  await settlesBefore(display.ready, signal);
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    const isReloaded = await config.refresh();
    // This replaces any complaint, since that may be about the file as it was.
    if (isReloaded) screen.message = { text: "Reloaded the agents file." };
    checkAccess(
      { environment, config: config.current, journal: () => journal, face: "tui" },
      "all",
      "hail tui",
    );
    const version = journal.dataVersion();
    draw(screen, display);
    if (isFirst || isReloaded) browser.load(false);
    if (isFirst) screen.attempt(() => applyRetention(screen.services()));
    await awaitNews(screen, bell, version);
  }
}

/** Resolves when the person quits, and throws whatever else ends it. Either way the terminal is as it was. */
export async function runScreen(host: Host, interrupt: AbortSignal): Promise<void> {
  const [Display, config] = await Promise.all([loadDisplay(), WatchedConfig.open(host.environment)]);
  const ending = new AbortController();
  const signal = AbortSignal.any([interrupt, ending.signal]);
  const end = (reason: unknown = QUIT): void => ending.abort(reason);
  const bell = new Wakeup();
  const screen = new Screen(host, config, { signal, end, update: bell.ring });
  screen.journal.limitWaiting(LOCK_WAIT_MS);
  // Keys that were typed ahead come before the first frame.
  screen.browser.refresh();

  // Left to Deno, these would end the process with the terminal still raw.
  function onCrash(event: ErrorEvent | PromiseRejectionEvent): void {
    event.preventDefault();
    end("reason" in event ? event.reason : event.error);
  }
  addEventListener("error", onCrash);
  addEventListener("unhandledrejection", onCrash);

  const display = new Display({
    hasColor: !host.environment.variables.NO_COLOR,
    onKey: (key) => signal.aborted || screen.press(key),
    onResize: bell.ring,
    onEnd: end,
  });
  await keepDrawing(screen, display, bell).catch(end);
  screen.reader?.page.close?.();
  // A terminal that has gone never takes the last bytes.
  await settlesWithin(display.close(), RESTORE_LIMIT_MS);
  // A message that was just sent must still reach its worker.
  await Promise.all(screen.pending);
  if (signal.reason !== QUIT) throw signal.reason;
}
