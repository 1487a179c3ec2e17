import { orAfter, until } from "../base/async.ts";
import type { HumanSettings } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";
import { hasMoved, serves } from "../decisions/addresses.ts";
import { outgoingMessageOf } from "../decisions/masked_content.ts";
import { missingAllowList } from "../decisions/transports.ts";
import { type Messenger, MessengerError } from "../messengers/messenger.ts";
import { followClock } from "../store/clock.ts";
import {
  type Delivery,
  endDelivery,
  openDeliveries,
  type OpenDelivery,
  readdress,
  recordPost,
  recordSend,
  recordSetback,
} from "../store/deliveries.ts";
import type { Address } from "../store/question_request.ts";
import { readQuestion } from "../store/questions.ts";
import type { DaemonContext } from "./daemon_context.ts";
import { RetryLoop } from "./retry_loop.ts";

/** How long a delivery may go on failing before its asker is told. */
const GIVE_UP_SECONDS = 45;
/** The same for a rate limit. In a busy Telegram group, an ordinary one lasts up to a minute. */
const LONGEST_LIMIT_SECONDS = 90;
/** How long a question is held back for a listener that is still connecting, where an early tap would be lost. */
const CONNECTING_SECONDS = 10;

/** A messenger as it is now. Any of this may change with the settings. */
export interface MessengerLink {
  settings(): HumanSettings | undefined;
  address(): Address;
  messenger(): Promise<Messenger>;
  /** Whether its listener has connected, or has failed to. */
  hasListenerReported(): boolean;
}

/** Sends the journal's questions and notices through one messenger. */
export class DeliverySender {
  readonly loop: RetryLoop;

  constructor(readonly name: MessengerName, readonly context: DaemonContext, readonly link: MessengerLink) {
    this.loop = new RetryLoop(name, context, () => this.#step());
  }

  get hasSends(): boolean {
    return this.#nextDelivery() !== undefined;
  }

  #nextDelivery(): OpenDelivery | undefined {
    const own = this.link.address();
    return openDeliveries(this.context.journal, this.name).find(({ state, address }) =>
      serves(own, address) && (state === "queued" || hasMoved(own, address))
    );
  }

  /** Makes one send. */
  async #step(): Promise<boolean> {
    const { journal } = this.context;
    // An asker may have read an edit that the daemon has not, and its question must not go where the old file said.
    const seen = new Set(openDeliveries(journal, this.name).map(({ question }) => question));
    await this.context.refreshSettings();
    const delivery = this.#nextDelivery();
    if (!delivery) return false;
    if (!seen.has(delivery.question)) return true;
    if (hasMoved(this.link.address(), delivery.address)) readdress(journal, delivery, this.link.address());
    else await this.#deliver(delivery).finally(this.context.onChange);
    return true;
  }

  /** Makes the delivery's next send. */
  async #deliver(delivery: Delivery): Promise<void> {
    const { journal, closing, closed, log } = this.context;
    const outgoing = outgoingMessageOf(journal, readQuestion(journal, delivery.question)!);
    const finish = (state: "sent" | "uncertain" | "failed", problem?: string): void => {
      endDelivery(journal, delivery, state, problem);
      if (problem) log.write("warn", `${this.name}: ${outgoing.id} ${state}: ${problem}`);
      else log.write("info", `${this.name}: ${outgoing.id} ${state}`);
    };
    // An edit since it was asked may have moved it to a group.
    const settings = this.link.settings();
    const unlisted = outgoing.isQuestion && settings && missingAllowList(this.name, settings);
    if (unlisted) return finish("failed", unlisted);
    let isLast = true;
    try {
      const messenger = await this.link.messenger();
      const sends = messenger.sendsFor(outgoing);
      isLast = delivery.sendsDone >= sends.length - 1;
      if (isLast && outgoing.isQuestion && messenger.dropsEarlyTaps) {
        await until(() => this.link.hasListenerReported() || undefined, orAfter(closing, CONNECTING_SECONDS));
        if (closing.aborted || readQuestion(journal, delivery.question)?.outcome) return;
      }
      const post = await sends[Math.min(delivery.sendsDone, sends.length - 1)]!(closed);
      await this.loop.record(() =>
        journal.transaction(() => {
          if (post) recordPost(journal, delivery, post, isLast && outgoing.isQuestion);
          recordSend(journal, delivery);
          if (isLast) finish("sent");
        })
      );
    } catch (error) {
      if (!(error instanceof MessengerError) || closed.aborted) throw error;
      if (error.kind === "uncertain") {
        return await this.loop.record(() =>
          isLast ? finish("uncertain", error.message) : recordSend(journal, delivery, error.message)
        );
      }
      const { failingSince } = delivery;
      const failingSeconds = failingSince === undefined ? 0 : followClock(journal) - failingSince;
      const isHopeless = error.kind === "limited"
        ? failingSeconds + error.waitSeconds > LONGEST_LIMIT_SECONDS
        : error.kind === "refused" || failingSeconds > GIVE_UP_SECONDS;
      if (isHopeless) return finish("failed", error.message);
      recordSetback(journal, this.name, error.message);
      throw error;
    }
  }
}
