import { backoffMs, Wakeup } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { MessengerError } from "../messengers/messenger.ts";
import { untilRecorded } from "../store/until_recorded.ts";
import type { Log } from "./log.ts";

const LONGEST_BACKOFF_MS = 30_000;
/** For a refusal that only the person can fix. A change of the settings ends the wait early. */
const REFUSED_MS = 300_000;
/** A messenger keeps to a long rate limit by itself. Steps go on meanwhile, to tell new askers of the limit. */
const LONGEST_LIMIT_WAIT_SECONDS = 10;
/** A shorter rate limit is routine, and no problem to show. */
const ROUTINE_LIMIT_SECONDS = 60;

/** No step begins after `closing` has aborted. */
type RetryContext = { readonly closing: AbortSignal; readonly log: Log };

/** Does one kind of sending, a step at a time, and waits out failures. */
export class RetryLoop {
  /** Why the last step failed, until one succeeds. */
  problem?: string;
  /** Whether the last step was refused, so that waiting alone will not help. */
  isBlocked = false;
  #running?: Promise<void>;
  readonly #wakeup = new Wakeup();

  /** `step` resolves to false when nothing is left to do. `name` stands before each problem in the log. */
  constructor(readonly name: string, readonly context: RetryContext, readonly step: () => Promise<boolean>) {}

  get isBusy(): boolean {
    return this.#running !== undefined && !this.isBlocked;
  }

  start(): void {
    this.#running ??= this.#run().finally(() => this.#running = undefined);
  }

  /** Cuts a wait short. */
  retryNow(): void {
    this.#wakeup.ring();
  }

  /** Records a send that a step has made, waiting out a busy journal. A failed step would repeat the send. */
  record(write: () => unknown): Promise<void> {
    return untilRecorded(write, this.context.closing, (error) => this.#note(error));
  }

  #note(error: unknown): void {
    const problem = messageOf(error);
    if (problem !== this.problem) this.context.log.write("warn", `${this.name}: ${problem}`);
    this.problem = problem;
  }

  async finished(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    for (let failures = 0; !this.context.closing.aborted;) {
      try {
        const hasMore = await this.step();
        [this.problem, this.isBlocked, failures] = [undefined, false, 0];
        if (!hasMore) return;
      } catch (error) {
        const { kind, waitSeconds } = error instanceof MessengerError
          ? error
          : { kind: "unavailable", waitSeconds: 0 };
        if (kind !== "limited" || (waitSeconds > ROUTINE_LIMIT_SECONDS && !this.problem)) this.#note(error);
        this.isBlocked = kind === "refused";
        let waitMs = REFUSED_MS;
        if (kind === "limited") waitMs = 1000 * Math.min(waitSeconds, LONGEST_LIMIT_WAIT_SECONDS);
        else if (!this.isBlocked) waitMs = backoffMs(failures++, 250, LONGEST_BACKOFF_MS);
        await this.#wakeup.wait(waitMs, this.context.closing);
      }
    }
  }
}
