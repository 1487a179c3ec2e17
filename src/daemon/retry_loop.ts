import { Wakeup } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { MessengerError } from "../messengers/messenger.ts";
import { untilRecorded } from "../store/until_recorded.ts";

const LONGEST_BACKOFF_SECONDS = 30;
/** For a refusal that only the user can mend. A change of the settings ends it early. */
const REFUSED_SECONDS = 300;

/** A messenger keeps to a long rate limit by itself. Stepping on meanwhile tells each new asker of it. */
const LONGEST_LIMIT_WAIT_SECONDS = 10;
/** A shorter rate limit is routine, and no problem to show. */
const ROUTINE_LIMIT_SECONDS = 60;

/** Does one kind of sending, a step at a time, and waits out failures. */
export class RetryLoop {
  /** Why the last step failed, until one succeeds. */
  problem?: string;
  /** Whether it waits for something that time alone will not bring. */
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

  /** For a step to note a send that it has made. Failing instead would have it made again and again. */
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
        const backoff = (): number => Math.min(0.25 * 2 ** failures++, LONGEST_BACKOFF_SECONDS);
        await this.#wakeup.wait(
          1000 *
            (kind === "limited"
              ? Math.min(waitSeconds, LONGEST_LIMIT_WAIT_SECONDS)
              : this.isBlocked
              ? REFUSED_SECONDS
              : backoff()),
          this.closing,
        );
      }
    }
  }
}
