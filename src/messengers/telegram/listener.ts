import { backoffMs, pause } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { TelegramSettings } from "../../config/messengers.ts";
import { type AnswerReceiver, MessengerError } from "../messenger.ts";
import { type Bot, isConflict, says } from "./bot.ts";
import { POLL_SECONDS, pollOnce } from "./polling.ts";
import { type CommandHandler, UpdateHandler } from "./update_handler.ts";

const LONGEST_BACKOFF_MS = 30_000;
/** Telegram discards a tap that nobody has fetched after this long. */
const TAP_LIFETIME_SECONDS = 150;
/** A poll that should return at once, and has not after this long, is taken to hang. */
const CHECK_MS = 5000;
/** Lets the end of a poll that was cut short reach Telegram, which allows one at a time, before the next begins. */
const HANG_UP_MS = 50;
const TAP_AGAIN = "hail could not hear taps for a while. If you tapped an open question, please tap again.";

/** Polls for updates, and reports whether an answer could be heard. */
export class Listener {
  readonly #handler: UpdateHandler;
  /** Whether another program polls this bot. */
  #hasRivalPoller = false;
  #isCheckWanted = false;
  /** The poll or the backoff under way, and from when, by `performance.now`, a check may cut it short. */
  #wait?: { readonly cut: AbortController; readonly cutFrom: number };

  constructor(
    readonly bot: Bot,
    readonly settings: TelegramSettings,
    readonly receiver: AnswerReceiver,
    readonly clock: Clock,
    readonly commands: CommandHandler,
    readonly signal: AbortSignal,
  ) {
    this.#handler = new UpdateHandler(bot, settings, receiver, commands, signal);
  }

  /** A long poll on a dead link looks just like silence, so it gives way to one that returns at once. */
  checkConnection(): void {
    if (this.#hasRivalPoller) return;
    this.#isCheckWanted = true;
    if (this.#wait && performance.now() >= this.#wait.cutFrom) this.#wait.cut.abort();
  }

  /** A signal for the next wait, which a check may end after `ms`. */
  #beginWait(ms: number): AbortSignal {
    this.#wait = { cut: new AbortController(), cutFrom: performance.now() + ms };
    return AbortSignal.any([this.signal, this.#wait.cut.signal]);
  }

  async run(): Promise<void> {
    const { clock } = this;
    for (let failures = 0, isConnected = false, caughtUpAt = clock.uptime(); !this.signal.aborted;) {
      const begun = clock.uptime();
      // A poll that returns at once shows that the link works, unless another program polls this bot too.
      const isCheck = !this.#hasRivalPoller &&
        (!isConnected || this.#isCheckWanted || begun - caughtUpAt > 2 * POLL_SECONDS + 5);
      this.#isCheckWanted = false;
      const signal = this.#beginWait(isCheck ? CHECK_MS : 0);
      try {
        const timeout = isCheck || this.#mayHaveMissedTaps() ? 0 : POLL_SECONDS;
        const count = await pollOnce(
          this.bot,
          clock,
          (update) => this.#handler.take(update),
          signal,
          timeout,
        );
        this.#reportConnected();
        // Behind a poll that brought updates, more may be waiting.
        if (count === 0) this.receiver.recordCaughtUp(caughtUpAt = begun);
        [failures, isConnected, this.#hasRivalPoller] = [0, true, false];
      } catch (error) {
        if (signal.aborted) {
          await pause(HANG_UP_MS, this.signal);
          continue;
        }
        this.#hasRivalPoller = says(error, /terminated by other/);
        const isLimited = error instanceof MessengerError && error.kind === "limited";
        isConnected = false;
        const problem = `answers cannot be heard. ${messageOf(error)}`;
        if (isConflict(error)) this.receiver.recordLoss(problem);
        this.receiver.report(problem);
        const waitMs = isLimited ? 1000 * error.waitSeconds : backoffMs(failures++, 500, LONGEST_BACKOFF_MS);
        await pause(waitMs, this.#beginWait(isLimited ? Infinity : 400));
      }
    }
    await this.#handler.responded();
  }

  #mayHaveMissedTaps(): boolean {
    const longAgo = this.clock.now() - TAP_LIFETIME_SECONDS;
    return Number(this.receiver.recall("heard") ?? 0) < longAgo && this.commands.hasOpenQuestionFrom(longAgo);
  }

  #reportConnected(): void {
    this.receiver.report(undefined);
    if (this.#mayHaveMissedTaps()) this.#handler.say({ chat: this.settings.questionChat }, TAP_AGAIN);
    this.receiver.remember("heard", String(this.clock.now()));
  }
}
