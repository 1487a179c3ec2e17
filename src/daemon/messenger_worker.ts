import { orAfter, until } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import type { Environment } from "../config/environment.ts";
import type { HumanSettings } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";
import { addressOf, hasMoved, serves } from "../decisions/addresses.ts";
import { AnswerHandler } from "../decisions/answer_handler.ts";
import { outgoingMessageOf } from "../decisions/masked_content.ts";
import { missingAllowList } from "../decisions/transports.ts";
import { type Messenger, MessengerError } from "../messengers/messenger.ts";
import { openMessenger, tokenFor } from "../messengers/open.ts";
import { followClock } from "../store/clock.ts";
import {
  addressOn,
  type Delivery,
  endDelivery,
  hasJustEnded,
  markSettled,
  nextPostToSettle,
  openDeliveries,
  type OpenDelivery,
  readdress,
  recordPost,
  recordSend,
  recordSetback,
  wasJustTyped,
} from "../store/deliveries.ts";
import type { Journal } from "../store/journal.ts";
import { awaitingProof, recordCaughtUp, recordListenerDown, recordLoss } from "../store/listener_health.ts";
import { outcomeLine } from "../store/question_outcome.ts";
import type { Address } from "../store/question_request.ts";
import { readQuestion } from "../store/questions.ts";
import type { Log } from "./log.ts";
import { RetryLoop } from "./retry_loop.ts";

/** How long a delivery may go on failing before its asker is told. */
const GIVE_UP_SECONDS = 45;
/** The same for a rate limit. In a busy Telegram group, an ordinary one lasts up to a minute. */
const LONGEST_LIMIT_SECONDS = 90;
/**
 * How long to listen on after the last question, so that a late tap is told that it is late. Telegram allows one
 * poller, so there it is brief. Discord counts each new connection.
 */
const LINGER_SECONDS = { telegram: 5, discord: 60, ntfy: 0 };
/** How long to listen on after a typed answer, so that an edit or a second message is told that it is late. */
const CORRECTION_SECONDS = 30;
/** For how long a problem with listening is still shown after the listening has ended. */
const PROBLEM_MS = 600_000;
const LASTING_MS = 3000;
/** How long a question is held back for a listener that is still connecting, where an early tap would be lost. */
const CONNECTING_SECONDS = 10;

/** What the daemon's parts share. */
export interface DaemonContext {
  readonly environment: Environment;
  readonly journal: Journal;
  readonly log: Log;
  /** Aborts when no new send may begin. */
  readonly closing: AbortSignal;
  /** Aborts a little later, and ends the sends under way. */
  readonly closed: AbortSignal;
  /** To be called after any change that an asker or another part may be waiting for. */
  readonly onChange: () => void;
  /** Resolves once any edit of the config so far has been taken in. */
  readonly refreshSettings: () => Promise<unknown>;
}

/** One messenger in the daemon: it sends the journal's questions and notices, settles them, and listens while one waits. */
export class MessengerWorker {
  readonly sendLoop: RetryLoop;
  #settings?: HumanSettings;
  #address: Address;
  #fingerprint = "";
  /** Whether the listener last reported that it is connected. */
  #isListenerUp = false;
  /** Why an answer may be gone for good, until that is in the journal. */
  #loss?: string;
  #messenger?: Promise<Messenger>;
  #listening?: { readonly stop: AbortController; readonly done: Promise<void> };
  /** The messenger that is listening, once it is open. */
  #listener?: Messenger;
  /** Why the listener receives nothing. The times are by `performance.now`. */
  #listenerProblem?: { readonly problem: string; readonly since: number; readonly seenAt: number };

  /** `prepare` is given each messenger once it has been opened. */
  constructor(
    readonly name: MessengerName,
    readonly context: DaemonContext,
    readonly prepare?: (messenger: Messenger) => void,
  ) {
    this.#address = addressOf(name, undefined, context.environment);
    this.sendLoop = new RetryLoop(name, context, () => this.#step());
  }

  /** True if this messenger's settings or token have changed. */
  configure(settings: HumanSettings): boolean {
    const fingerprint = JSON.stringify([settings[this.name], this.#tokenOrProblem(settings)]);
    this.#settings = settings;
    this.#address = addressOf(this.name, settings, this.context.environment);
    if (fingerprint === this.#fingerprint) return false;
    this.#fingerprint = fingerprint;
    this.#messenger = this.#listenerProblem = undefined;
    this.#listening?.stop.abort();
    this.sendLoop.retryNow();
    return true;
  }

  #tokenOrProblem(settings: HumanSettings): string {
    try {
      return settings[this.name] ? tokenFor(this.name, settings, this.context.environment) : "";
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Throws a `refused` error while it is not set up. */
  messenger(): Promise<Messenger> {
    return this.#messenger ??= this.#open();
  }

  async #open(): Promise<Messenger> {
    const { name, context: { journal, environment, onChange } } = this;
    const settings = this.#settings;
    if (!settings) {
      throw new MessengerError("refused", "the daemon cannot read its settings. See: hail human doctor");
    }
    const people = name === "ntfy" ? undefined : settings[name];
    const receiver = new AnswerHandler(journal, {
      transport: name,
      answerers: people?.answerers ?? [],
      approvers: people?.approvers ?? [],
      serves: (question) => {
        const asked = addressOn(journal, question, name);
        return asked !== undefined && serves(this.#address, asked);
      },
      onChange,
      report: (problem) => this.#report(problem),
      recordLoss: (problem) => {
        this.#loss = problem;
        this.#record();
      },
      recordCaughtUp: (time) => this.#record(time),
    });
    const token = settings[name] ? tokenFor(name, settings, environment) : "";
    const messenger = await openMessenger(name, settings, token, receiver, journal.clock);
    this.prepare?.(messenger);
    return messenger;
  }

  #report(problem: string | undefined): void {
    if (problem !== this.#listenerProblem?.problem) {
      this.context.log.write(problem ? "warn" : "info", `${this.name}: ${problem ?? "listening again"}`);
    }
    this.#listenerProblem = problem === undefined
      ? undefined
      : { problem, since: this.#listenerProblem?.since ?? performance.now(), seenAt: performance.now() };
    this.#isListenerUp = problem === undefined;
    this.#record();
  }

  /** Stores the listener's last report. Every answer from before `caughtUpAt` has been taken. */
  #record(caughtUpAt?: number): void {
    const { name, context: { journal, onChange } } = this;
    try {
      if (this.#loss) recordLoss(journal, name, this.#loss);
      this.#loss = undefined;
      recordListenerDown(journal, name, this.#listenerProblem?.problem);
      if (caughtUpAt === undefined || this.#listening?.stop.signal.aborted !== false) return;
      const served = this.openDeliveries().filter(({ isServed }) => isServed).map(({ question }) => question);
      if (recordCaughtUp(journal, name, served, caughtUpAt)) onChange();
    } catch {
      // The next tick tries again. Until then nothing proves that the listener is up, so no question times out.
    }
  }

  openDeliveries(): (OpenDelivery & { readonly isServed: boolean })[] {
    const all = openDeliveries(this.context.journal, this.name);
    return all.map((delivery) => ({ ...delivery, isServed: serves(this.#address, delivery.address) }));
  }

  #nextDelivery(): OpenDelivery | undefined {
    return this.openDeliveries().find(({ isServed, state, address }) =>
      isServed && (state === "queued" || hasMoved(this.#address, address))
    );
  }

  /** Why answers cannot be received, once that has outlasted a retry or two. */
  get lastingListenerProblem(): string | undefined {
    const { problem, since = Infinity } = this.#listenerProblem ?? {};
    return performance.now() - since > LASTING_MS ? problem : undefined;
  }

  get problems(): string[] {
    const { problem, seenAt = 0 } = this.#listenerProblem ?? {};
    const isCurrent = this.#listening || performance.now() - seenAt < PROBLEM_MS;
    return [isCurrent && problem, this.sendLoop.problem].flatMap((at) => at ? `${this.name}: ${at}` : []);
  }

  get hasSends(): boolean {
    return (this.#nextDelivery() ?? nextPostToSettle(this.context.journal, this.name)) !== undefined;
  }

  get isBusy(): boolean {
    return this.sendLoop.isBusy || this.#listening !== undefined;
  }

  /** Starts and stops what the journal calls for. `isWatched` keeps it listening with no question open. */
  tick(isWatched: boolean): void {
    const { journal, closing } = this.context;
    if (this.hasSends) this.sendLoop.start();
    const questions = this.openDeliveries().filter(({ kind }) => kind === "question");
    // Listening only for late taps would use up those that are for another daemon.
    const awaitsInput = questions.length > 0
      ? questions.some(({ isServed }) => isServed)
      : hasJustEnded(journal, this.name, LINGER_SECONDS[this.name]) ||
        wasJustTyped(journal, this.name, CORRECTION_SECONDS);
    const isWanted = this.name !== "ntfy" && !closing.aborted && (isWatched || awaitsInput);
    if (!isWanted) this.#listening?.stop.abort();
    else if (!this.#listening) this.#listen();
    if (this.name === "ntfy" || questions.length === 0) return;
    this.#record();
    const overdue = new Set(awaitingProof(journal, this.name));
    if (questions.some(({ question, isServed }) => isServed && overdue.has(question))) {
      this.#listener?.checkConnection?.();
    }
  }

  #listen(): void {
    const stop = new AbortController();
    this.#isListenerUp = false;
    const done = this.messenger()
      .then((messenger) => (this.#listener = messenger).listen?.(stop.signal))
      .catch((error) => this.#report(messageOf(error)))
      .finally(() => {
        this.#listening = this.#listener = undefined;
        this.#isListenerUp = false;
      });
    this.#listening = { stop, done };
  }

  async close(): Promise<void> {
    this.#listening?.stop.abort();
    if (this.#loss) this.#record();
    await Promise.all([this.#listening?.done, this.sendLoop.finished()]);
  }

  /** Makes one send. New questions go before the settling of ended ones. */
  async #step(): Promise<boolean> {
    const { journal, closed, log } = this.context;
    // An asker may have read an edit that the daemon has not, and its question must not go where the old file said.
    const seen = new Set(this.openDeliveries().map(({ question }) => question));
    await this.context.refreshSettings();
    const delivery = this.#nextDelivery();
    if (delivery) {
      if (!seen.has(delivery.question)) return true;
      if (hasMoved(this.#address, delivery.address)) readdress(journal, delivery, this.#address);
      else await this.#deliver(delivery).finally(this.context.onChange);
      return true;
    }
    const post = nextPostToSettle(journal, this.name);
    if (!post) return false;
    const question = readQuestion(journal, post.question)!;
    const asked = addressOn(journal, question.id, this.name);
    // To another bot, the same numbers are another message.
    if (asked?.bot !== undefined && asked.bot !== this.#address.bot) {
      markSettled(journal, this.name, post);
      return true;
    }
    const outcome = outcomeLine(question.outcome!, question.request);
    await this.messenger().then((messenger) =>
      messenger.settle(post, outgoingMessageOf(journal, question), outcome, closed)
    ).catch((error) => {
      if (!(error instanceof MessengerError) || error.kind !== "refused") throw error;
      log.write("warn", `${this.name}: the message of ${question.id} was not settled: ${error.message}`);
    });
    markSettled(journal, this.name, post);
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
    const unlisted = outgoing.isQuestion && this.#settings && missingAllowList(this.name, this.#settings);
    if (unlisted) return finish("failed", unlisted);
    let isLast = true;
    try {
      const messenger = await this.messenger();
      const sends = messenger.sendsFor(outgoing);
      isLast = delivery.sendsDone >= sends.length - 1;
      if (isLast && outgoing.isQuestion && messenger.dropsEarlyTaps) {
        await until(() => this.#isListenerUp || this.#listenerProblem, orAfter(closing, CONNECTING_SECONDS));
        if (closing.aborted || readQuestion(journal, delivery.question)?.outcome) return;
      }
      const post = await sends[Math.min(delivery.sendsDone, sends.length - 1)]!(closed);
      await this.sendLoop.record(() =>
        journal.transaction(() => {
          if (post) recordPost(journal, delivery, post, isLast && outgoing.isQuestion);
          recordSend(journal, delivery);
          if (isLast) finish("sent");
        })
      );
    } catch (error) {
      if (!(error instanceof MessengerError) || closed.aborted) throw error;
      if (error.kind === "uncertain") {
        return await this.sendLoop.record(() =>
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
