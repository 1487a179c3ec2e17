import type { MessengerName } from "../config/messengers.ts";
import { outgoingMessageOf } from "../decisions/masked_content.ts";
import { MessengerError } from "../messengers/messenger.ts";
import { addressOn, markSettled, nextPostToSettle } from "../store/deliveries.ts";
import { outcomeLine } from "../store/question_outcome.ts";
import { readQuestion } from "../store/questions.ts";
import type { DaemonContext } from "./daemon_context.ts";
import type { MessengerLink } from "./delivery_sender.ts";
import { RetryLoop } from "./retry_loop.ts";
import type { TelegramPace } from "./telegram_pace.ts";

/**
 * Writes the outcome into the message of each ended question, and takes its controls off. It has a loop of its own, so
 * that no new question waits for an edit that is slow or fails.
 */
export class PostSettler {
  readonly loop: RetryLoop;
  /** The question for whose turn under the rate limit the loop waits. A newer one ends that wait. */
  #pacedQuestion?: string;

  constructor(
    readonly name: MessengerName,
    readonly context: DaemonContext,
    readonly link: Pick<MessengerLink, "address" | "messenger">,
    readonly pace?: TelegramPace,
  ) {
    this.loop = new RetryLoop(name, context, () => this.#step());
  }

  /** Whether it is at work, and not waiting out a failure or a rate limit. */
  get isMakingProgress(): boolean {
    return this.loop.isBusy && !this.loop.problem && this.#pacedQuestion === undefined;
  }

  tick(): void {
    const post = nextPostToSettle(this.context.journal, this.name);
    if (this.#pacedQuestion !== undefined && this.#pacedQuestion !== post?.question) {
      this.#pacedQuestion = undefined;
      this.loop.retryNow();
    }
    if (post) this.loop.start();
  }

  async #step(): Promise<boolean> {
    const { journal, closed, log } = this.context;
    this.#pacedQuestion = undefined;
    const post = nextPostToSettle(journal, this.name);
    if (!post) return false;
    const question = readQuestion(journal, post.question)!;
    const asked = addressOn(journal, question.id, this.name);
    // To another bot, the same numbers are another message.
    if (asked?.bot !== undefined && asked.bot !== this.link.address().bot) {
      markSettled(journal, this.name, post);
      return true;
    }
    const waitSeconds = this.pace?.secondsToWait(post.chat, post.isNew ? "newOutcome" : "oldOutcome") ?? 0;
    if (waitSeconds > 0) {
      this.#pacedQuestion = question.id;
      throw new MessengerError("limited", "Room is kept for questions.", waitSeconds);
    }
    const outcome = outcomeLine(question.outcome!, question.request);
    await this.link.messenger().then((messenger) =>
      messenger.settle(post, outgoingMessageOf(journal, question), outcome, closed)
    ).catch((error) => {
      if (!(error instanceof MessengerError) || error.kind !== "refused") throw error;
      log.write("warn", `${this.name}: the message of ${question.id} was not settled: ${error.message}`);
    });
    this.pace?.record(post.chat);
    markSettled(journal, this.name, post);
    return true;
  }
}
