import { SYSTEM_CLOCK } from "../../src/runner/system_clock.ts";
import { until } from "./waiting.ts";

/**
 * Lets a test end the `pause()` of code in its own process early, and moves `clock` ahead by what was left of it.
 * Other timers are limits on work, and keep their real time. It replaces globals, so only one may exist at a time.
 */
export class Pauses implements Disposable {
  readonly #real = { setTimeout, clearTimeout };
  readonly #running = new Map<ReturnType<typeof setTimeout>, { endsAt: number; end: () => void }>();
  #skippedMs = 0;

  readonly nowMs = () => Date.now() + this.#skippedMs;
  readonly clock = {
    ...SYSTEM_CLOCK,
    now: () => this.nowMs() / 1000,
    uptime: () => SYSTEM_CLOCK.uptime() + Math.floor(this.#skippedMs / 1000),
  };

  constructor() {
    const { setTimeout, clearTimeout } = this.#real;
    Object.assign(globalThis, {
      setTimeout: (end: () => void, ms = 0, ...rest: []) => {
        const timer = setTimeout(end, ms, ...rest);
        const caller = new Error().stack!.split("\n")[2];
        if (/\bat pause /.test(caller)) this.#running.set(timer, { endsAt: this.nowMs() + ms, end });
        return timer;
      },
      clearTimeout: (timer: ReturnType<typeof setTimeout>) => {
        this.#running.delete(timer);
        clearTimeout(timer);
      },
    });
  }

  /** Like `until`, and each look that finds nothing skips the pause that would end first. */
  skipUntil<T>(what: string, look: () => T) {
    return until(what, () => look() || void this.#skip());
  }

  #skip() {
    const [first] = [...this.#running.values()].sort((a, b) => a.endsAt - b.endsAt);
    if (!first) return;
    this.#skippedMs += Math.max(0, Math.ceil(first.endsAt - this.nowMs()));
    first.end();
  }

  [Symbol.dispose]() {
    Object.assign(globalThis, this.#real);
  }
}
