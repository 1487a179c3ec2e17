import type { BackgroundStatus, SessionStatus } from "./driver.ts";

/** What a session's program is doing, and since when. That tells which work a wait can be part of. Times are in Unix seconds. */
export class WorkPeriods {
  background?: BackgroundStatus;
  /** The last time at which the program is known to have been between turns. */
  #restedAt: number;
  /** The last time at which it is known to have had no background work either. */
  #quietAt: number;

  /** `restedAt` counts for a session that joins in mid-turn. */
  constructor(public status: SessionStatus, restedAt: number, now: number) {
    this.#restedAt = this.isWorking ? restedAt : now;
    this.#quietAt = restedAt;
  }

  get isWorking(): boolean {
    return this.status === "busy" || this.status === "waiting";
  }

  /** Whether a turn runs, or work that has outlasted one. */
  get isActive(): boolean {
    return this.isWorking || this.background !== undefined;
  }

  /** Whether a wait that began at `time` can be the running turn's. */
  isOfThisTurn(time: number): boolean {
    return this.isWorking && time >= this.#restedAt;
  }

  /** Whether a wait that began at `time` is not the running turn's, and can be that of work in the background. */
  isOfBackground(time: number): boolean {
    return this.background !== undefined && time >= this.#quietAt && !this.isOfThisTurn(time);
  }

  update(status: SessionStatus, background: BackgroundStatus | undefined, now: number): void {
    const { isWorking: wasWorking, isActive: wasActive } = this;
    this.status = status;
    this.background = background;
    if (wasWorking && !this.isWorking) this.#restedAt = now;
    if (!this.isActive) this.#quietAt = wasActive ? now : Math.max(this.#quietAt, this.#restedAt);
  }
}
