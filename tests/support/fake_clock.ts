import type { Clock } from "../../src/base/clock.ts";

/** A clock for code that runs in the test's own process. It stands still until the test moves it. */
export class FakeClock implements Clock {
  #uptime = 1000;
  #boots = 1;
  #now: number;

  constructor(now = Date.UTC(2026, 10, 2) / 1000) {
    this.#now = now;
  }

  now = () => this.#now;
  uptime = () => Math.floor(this.#uptime);
  bootId = () => `boot-${this.#boots}`;

  /** Lets time pass. */
  advance(seconds: number) {
    this.#now += seconds;
    this.#uptime += seconds;
  }

  /** Sets the wall clock forward or back, while no time passes. */
  step(seconds: number) {
    this.#now += seconds;
  }

  /** Starts the machine again, after it has been off for that long. */
  reboot(seconds = 60) {
    this.#now += seconds;
    this.#uptime = 0;
    this.#boots++;
  }
}
