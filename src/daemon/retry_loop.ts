import { backoffMs, Wakeup } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { MessengerError } from "../messengers/messenger.ts";
import { untilRecorded } from "../store/until_recorded.ts";

const LONGEST_BACKOFF_MS = 30_000;
/** For a refusal that only the person can fix. A change of the settings ends the wait early. */
const REFUSED_MS = 300_000;
/** A messenger keeps to a long rate limit by itself. Steps go on meanwhile, to tell new askers of the limit. */
const LONGEST_LIMIT_WAIT_SECONDS = 10;
/** A shorter rate limit is routine, and no problem to show. */
const ROUTINE_LIMIT_SECONDS = 60;

/** Does one kind of sending, a step at a time, and waits out failures. */
export class RetryLoop {
  /** Why the last step failed, until one succeeds. */
  problem?: string;
  /** Whether the last step was refused, so that waiting alone will not help. */
  isBlocked = false;
  #running?: Promise<void>;
  readonly #wakeup = new Wakeup();

  /** `step` resolves to false when nothing is left to do. No step begins after `closing` has aborted. */
  constructor(
    readonly step: () => Promise<boolean>,
    readonly closing: AbortSignal,
    readonly onProblem: (problem: string) => void,
  ) {}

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
    return untilRecorded(write, this.closing, (error) => this.#note(error));
  }

  #note(error: unknown): void {
    if (this.problem !== messageOf(error)) this.onProblem(this.problem = messageOf(error));
  }

  async finished(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    for (let failures = 0; !this.closing.aborted;) {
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
        const waitMs = kind === "limited"
          ? 1000 * Math.min(waitSeconds, LONGEST_LIMIT_WAIT_SECONDS)
          : this.isBlocked
          ? REFUSED_MS
          : backoffMs(failures++, 250, LONGEST_BACKOFF_MS);
        await this.#wakeup.wait(waitMs, this.closing);
      }
    }
  }
}
