/** A timer that is any longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LOOK_MS = 100;

function abortedAfter(ms: number): AbortSignal {
  return AbortSignal.timeout(Math.min(Math.ceil(ms), LONGEST_TIMER_MS));
}

/**
 * Whether `work` settles within `ms`. The timer does not keep the process alive, so `work` must.
 * It is not a `setTimeout`, whose first use costs several milliseconds of start-up.
 */
export function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return settlesBefore(work, abortedAfter(ms));
}

/** Whether `work` settles before `signal` aborts. */
export function settlesBefore(work: Promise<unknown>, signal: AbortSignal): Promise<boolean> {
  if (signal.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const onAbort = (): void => resolve(false);
    const onSettled = (): void => {
      signal.removeEventListener("abort", onAbort);
      resolve(true);
    };
    signal.addEventListener("abort", onAbort, { once: true });
    work.then(onSettled, onSettled);
  });
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, ms);
  await settlesBefore(promise, signal);
  clearTimeout(timer);
}

/**
 * The one way to wait for a change that another process makes. Looks every `lookMs`, and at once when `wakeup` is
 * rung, until `look` finds something. Resolves to undefined if `signal` aborts first.
 */
export async function until<T>(
  look: () => T | undefined | Promise<T | undefined>,
  signal: AbortSignal,
  wakeup: Wakeup = new Wakeup(),
  lookMs: number | (() => number) = LOOK_MS,
): Promise<T | undefined> {
  for (;; await wakeup.wait(typeof lookMs === "number" ? lookMs : lookMs(), signal)) {
    const found = await look();
    if (found !== undefined || signal.aborted) return found;
  }
}

/** A signal that aborts with `signal`, or after `seconds` if they are given. */
export function orAfter(signal: AbortSignal, seconds: number | undefined): AbortSignal {
  return seconds === undefined ? signal : AbortSignal.any([signal, abortedAfter(seconds * 1000)]);
}

/** A signal that aborts `ms` after `signal` does. */
export function delayed(signal: AbortSignal, ms: number): AbortSignal {
  const later = new AbortController();
  settlesBefore(new Promise(() => {}), signal)
    .then(() => settlesWithin(new Promise(() => {}), ms))
    .then(() => later.abort());
  return later.signal;
}

/** Stops the whole process for `ms`. Only for a retry inside code that cannot be asynchronous. */
export function blockFor(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Wakes a loop early. A ring while the loop is at work is kept for its next wait. */
export class Wakeup {
  #next = Promise.withResolvers<void>();

  readonly ring = (): void => this.#next.resolve();

  /** Resolves at a ring, after `ms`, or as soon as `signal` aborts. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    const timer = setTimeout(this.ring, Math.min(Math.max(0, ms), LONGEST_TIMER_MS));
    await settlesBefore(this.#next.promise, signal);
    clearTimeout(timer);
    this.#next = Promise.withResolvers();
  }
}

/** The wait before the next try: `firstMs`, doubled for each earlier failure in a row, up to `longestMs`. */
export function backoffMs(earlierFailures: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** Math.max(0, earlierFailures), longestMs);
}
