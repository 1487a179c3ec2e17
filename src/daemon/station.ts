import type { Environment } from "../config/environment.ts";
import type { HumanSettings } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";
import { messageOf } from "../errors.ts";
import {
  awaitsInput,
  type Delivery,
  endDelivery,
  letterOf,
  markSettled,
  nextDelivery,
  nextPostToSettle,
  noteSend,
  noteSetback,
  recordPost,
} from "../human/deliveries.ts";
import { MessengerDesk } from "../human/desk.ts";
import { outcomeLine, readQuestion } from "../human/questions.ts";
import { type Journal, now } from "../journal/journal.ts";
import { type Messenger, MessengerError } from "../messengers/messenger.ts";
import { openMessenger, tokenFor } from "../messengers/open.ts";
import { Lane } from "./lane.ts";
import type { Log } from "./log.ts";

/** How long a delivery may go on failing before its asker is told. */
const GIVE_UP_SECONDS = 45;
/**
 * How long to listen on after the last question, so that a late tap is told that it is late. Telegram allows one
 * poller, so there it is brief. Discord counts each new connection.
 */
const LINGER_SECONDS = { telegram: 5, discord: 60, ntfy: 0 };
/** For how long a problem with listening is still shown after the listening has ended. */
const PROBLEM_SECONDS = 600;
const LASTING_SECONDS = 3;

/** What the daemon's parts share. */
export interface Premises {
  readonly environment: Environment;
  readonly journal: Journal;
  readonly log: Log;
  /** Aborts when no new send may begin. */
  readonly closing: AbortSignal;
  /** Aborts a little later, and ends the sends under way. */
  readonly closed: AbortSignal;
  /** To be called after any change that an asker or another part may be waiting for. */
  readonly onChange: () => void;
}

/** One messenger in the daemon: it sends the journal's letters, settles them, and listens while one waits. */
export class Station {
  readonly lane: Lane;
  #settings?: HumanSettings;
  #fingerprint = "";
  #messenger?: Promise<Messenger>;
  #listening?: { readonly stop: AbortController; readonly done: Promise<void> };
  #deafness?: { readonly problem: string; readonly since: number; readonly seenAt: number };

  /** `prepare` is given each messenger once it has been opened. */
  constructor(
    readonly name: MessengerName,
    readonly premises: Premises,
    readonly prepare?: (messenger: Messenger) => void,
  ) {
    this.lane = new Lane(
      () => this.#step(),
      premises.closing,
      (problem) => premises.log.write("warn", `${name}: ${problem}`),
    );
  }

  /** True if this messenger's settings or token have changed. */
  configure(settings: HumanSettings): boolean {
    const fingerprint = JSON.stringify([settings[this.name], this.#tokenOrProblem(settings)]);
    this.#settings = settings;
    if (fingerprint === this.#fingerprint) return false;
    this.#fingerprint = fingerprint;
    this.#messenger = this.#deafness = undefined;
    this.#listening?.stop.abort();
    this.lane.retryNow();
    return true;
  }

  #tokenOrProblem(settings: HumanSettings): string {
    try {
      return settings[this.name] ? tokenFor(this.name, settings, this.premises.environment) : "";
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Throws a `refused` error while it is not set up. */
  messenger(): Promise<Messenger> {
    return this.#messenger ??= this.#open();
  }

  async #open(): Promise<Messenger> {
    const { name, premises: { journal, environment, onChange } } = this;
    const settings = this.#settings;
    if (!settings) {
      throw new MessengerError("refused", "the daemon cannot read its settings. See: hail human doctor");
    }
    const people = name === "ntfy" ? undefined : settings[name];
    const desk = new MessengerDesk(journal, {
      transport: name,
      answerers: people?.answerers ?? [],
      approvers: people?.allowedUsers ?? [],
      onChange,
      report: (problem) => this.#report(problem),
    });
    const messenger = await openMessenger(
      name,
      settings,
      settings[name] ? tokenFor(name, settings, environment) : "",
      desk,
    );
    this.prepare?.(messenger);
    return messenger;
  }

  #report(problem: string | undefined): void {
    if (problem !== this.#deafness?.problem) {
      this.premises.log.write(problem ? "warn" : "info", `${this.name}: ${problem ?? "listening again"}`);
    }
    this.#deafness = problem === undefined
      ? undefined
      : { problem, since: this.#deafness?.since ?? now(), seenAt: now() };
  }

  /** Why answers cannot be heard, once that has outlasted a retry or two. */
  get lastingDeafness(): string | undefined {
    return now() - (this.#deafness?.since ?? Infinity) > LASTING_SECONDS
      ? this.#deafness?.problem
      : undefined;
  }

  get problems(): string[] {
    const isCurrent = this.#listening || now() - (this.#deafness?.seenAt ?? 0) < PROBLEM_SECONDS;
    return [isCurrent && this.#deafness?.problem, this.lane.problem].flatMap((problem) =>
      problem ? `${this.name}: ${problem}` : []
    );
  }

  get isBusy(): boolean {
    return this.lane.isBusy || this.#listening !== undefined;
  }

  /** Starts and stops what the journal calls for. `isWatched` keeps it listening with no question open. */
  tend(isWatched: boolean): void {
    const { journal, closing } = this.premises;
    if (nextDelivery(journal, this.name) ?? nextPostToSettle(journal, this.name)) this.lane.start();
    const isWanted = this.name !== "ntfy" && !closing.aborted &&
      (isWatched || awaitsInput(journal, this.name, LINGER_SECONDS[this.name]));
    if (!isWanted) this.#listening?.stop.abort();
    else if (!this.#listening) this.#listen();
  }

  #listen(): void {
    const stop = new AbortController();
    const done = this.messenger()
      .then((messenger) => messenger.listen?.(stop.signal))
      .catch((error) => this.#report(messageOf(error)))
      .finally(() => this.#listening = undefined);
    this.#listening = { stop, done };
  }

  async close(): Promise<void> {
    this.#listening?.stop.abort();
    await Promise.all([this.#listening?.done, this.lane.finished()]);
  }

  /** New questions go ahead of the tidying of old ones. */
  async #step(): Promise<boolean> {
    const { journal, closed } = this.premises;
    const delivery = nextDelivery(journal, this.name);
    if (delivery) {
      await this.#deliver(delivery).finally(this.premises.onChange);
      return true;
    }
    const post = nextPostToSettle(journal, this.name);
    if (!post) return false;
    const question = readQuestion(journal, post.question)!;
    const outcome = outcomeLine(question.outcome!, question.request);
    await this.messenger().then((messenger) =>
      messenger.settle(post, letterOf(journal, question), outcome, closed)
    ).catch((error) => {
      if (!(error instanceof MessengerError) || error.kind !== "refused") throw error;
      this.premises.log.write(
        "warn",
        `${this.name}: the message of ${question.id} was not settled: ${error.message}`,
      );
    });
    markSettled(journal, this.name, post);
    return true;
  }

  /** Makes the delivery's next send. */
  async #deliver(delivery: Delivery): Promise<void> {
    const { journal, closed, log } = this.premises;
    const letter = letterOf(journal, readQuestion(journal, delivery.question)!);
    const finish = (state: "sent" | "uncertain" | "failed", problem?: string): void => {
      endDelivery(journal, delivery, state, problem);
      log.write(
        problem ? "warn" : "info",
        `${this.name}: ${letter.id} ${state}${problem ? `: ${problem}` : ""}`,
      );
    };
    let isLast = true;
    try {
      const sends = (await this.messenger()).sendsFor(letter);
      isLast = delivery.sendsDone >= sends.length - 1;
      const post = await sends[Math.min(delivery.sendsDone, sends.length - 1)]!(closed);
      journal.transaction(() => {
        if (post) recordPost(journal, delivery, post, isLast && letter.isQuestion);
        noteSend(journal, delivery);
        if (isLast) finish("sent");
      });
    } catch (error) {
      if (!(error instanceof MessengerError) || error.kind === "limited" || closed.aborted) throw error;
      if (error.kind === "uncertain") {
        return isLast ? finish("uncertain", error.message) : noteSend(journal, delivery, error.message);
      }
      if (error.kind === "refused" || now() - (delivery.failingSince ?? now()) > GIVE_UP_SECONDS) {
        return finish("failed", error.message);
      }
      noteSetback(journal, this.name, error.message);
      throw error;
    }
  }
}
