import { plainText } from "../base/text/plain_text.ts";
import { listSessions } from "../live/sessions.ts";
import { MessengerError } from "../messengers/messenger.ts";
import type { Telegram } from "../messengers/telegram/telegram.ts";
import { hasPosts, nextPost, recordPostSends, removePost, setTopic } from "../store/outbox.ts";
import type { DaemonContext } from "./daemon_context.ts";
import type { MessengerWorker } from "./messenger_worker.ts";
import { RetryLoop } from "./retry_loop.ts";
import { isPrivateChat } from "./telegram_pace.ts";

const YIELD_SECONDS = 0.1;

/** Posts the mirror's outbox to Telegram, in order. A row goes only once Telegram has it. */
export class Outbox {
  readonly sendLoop: RetryLoop;
  /** The entry for which no topic could be had. The next one tries again. */
  #withoutTopic?: number;
  /** The entry for which a deleted topic has been replaced, which is done once. */
  #withNewTopic?: number;

  constructor(readonly worker: MessengerWorker, readonly context: DaemonContext) {
    this.sendLoop = new RetryLoop("mirror", context, () => this.#step());
  }

  tick(): void {
    if (hasPosts(this.context.journal)) this.sendLoop.start();
  }

  /** Throws a `limited` error while a question waits to be sent, or the minute's posts are used up. */
  #checkRateLimit(chat: string): void {
    if (this.worker.sender.hasSends) {
      throw new MessengerError("limited", "Questions go first.", YIELD_SECONDS);
    }
    const waitSeconds = isPrivateChat(chat) ? 0 : this.worker.pace!.secondsToWait(chat, "mirror");
    if (waitSeconds > 0) throw new MessengerError("limited", "The minute's posts are made.", waitSeconds);
  }

  async #step(): Promise<boolean> {
    const { journal, closed, log } = this.context;
    const entry = nextPost(journal);
    if (!entry) return false;
    const { bot, settings: { chat, hasTopics } } = await this.worker.messenger() as Telegram;
    this.#checkRateLimit(bot.currentChat(chat));
    const { createTopic, postSends } = await import("../messengers/telegram/topics.ts");
    const { says, TelegramError } = await import("../messengers/telegram/bot.ts");
    const { id, thread, heading, sendsDone } = entry;
    const wantsTopic = hasTopics && this.#withoutTopic !== id;
    if (wantsTopic && entry.topic === undefined) {
      const live = listSessions(journal).find((session) => session.thread === thread);
      const name = live?.name ?? `${thread} · ${heading.replace(/^\S+ | · .*/g, "")}`;
      const made = await createTopic(bot, chat, name, closed);
      if (made === undefined) this.#withoutTopic = id;
      else await this.sendLoop.record(() => setTopic(journal, thread, made));
      return true;
    }
    const topic = wantsTopic ? entry.topic! : undefined;
    const title = topic ? heading : `[${thread}] ${heading}`;
    const sends = postSends(bot, { chat, topic }, title, plainText(entry.text ?? "(pruned)"));
    try {
      await sends[sendsDone]?.(closed);
    } catch (error) {
      const isTopicGone = topic && says(error, /thread not found|TOPIC_(?:DELETED|ID_INVALID)/);
      if (isTopicGone && this.#withNewTopic !== id) {
        this.#withNewTopic = id;
        setTopic(journal, thread, null);
        return true;
      }
      if (topic && says(error, /thread not found|TOPIC_/)) {
        this.#withoutTopic = id;
        return true;
      }
      // A dropped response most likely hides a message that arrived. One that never came most likely does not.
      const isArrived = error instanceof TelegramError && error.kind === "uncertain" &&
        !says(error, /abort|timed? ?out/i);
      const isOwnFault = error instanceof TelegramError && error.status === 400 &&
        !says(error, /chat|rights|TOPIC_/i);
      if (!isArrived && !isOwnFault) throw error;
      log.write("warn", `mirror: a post of thread ${thread} is not sent again: ${error.message}`);
    }
    this.worker.pace!.record(bot.currentChat(chat));
    await this.sendLoop.record(() =>
      sendsDone + 1 < sends.length ? recordPostSends(journal, id, sendsDone + 1) : removePost(journal, id)
    );
    return true;
  }
}
