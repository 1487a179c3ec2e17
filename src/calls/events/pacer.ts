import { settlesWithin } from "../../base/async.ts";

/** Longer than an instant agent runs, whose call then needs no batch at all. */
const DELAY_MS = 30;
/** A commit stops the process until the disk has it. On a slow disk, commits take at most a quarter of the time. */
const REST_PER_WORK = 3;
const LONGEST_DELAY_MS = 250;

/** Runs `work` soon after it is asked for, once for all who ask meanwhile. It never keeps the process alive. */
export class Pacer {
  #isDue = false;
  #isStopped = false;
  #delayMs = DELAY_MS;

  /** `work` must not throw. */
  constructor(readonly work: () => void) {}

  ask(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    settlesWithin(new Promise(() => {}), this.#delayMs).then(() => {
      if (this.#isStopped) return;
      this.#isDue = false;
      const start = performance.now();
      this.work();
      const rest = REST_PER_WORK * (performance.now() - start);
      this.#delayMs = Math.min(Math.max(DELAY_MS, rest), LONGEST_DELAY_MS);
    });
  }

  stop(): void {
    this.#isStopped = true;
  }
}
