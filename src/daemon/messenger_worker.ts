import { messageOf } from "../base/errors.ts";
import type { HumanSettings } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";
import { addressOf, serves } from "../decisions/addresses.ts";
import { AnswerHandler } from "../decisions/answer_handler.ts";
import { type Messenger, MessengerError } from "../messengers/messenger.ts";
import { openMessenger, tokenFor } from "../messengers/open.ts";
import {
  addressOn,
  hasJustEnded,
  openDeliveries,
  type OpenDelivery,
  wasJustTyped,
} from "../store/deliveries.ts";
import { awaitingProof, recordCaughtUp, recordListenerDown, recordLoss } from "../store/listener_health.ts";
import type { Address } from "../store/question_request.ts";
import type { DaemonContext } from "./daemon_context.ts";
import { DeliverySender, type MessengerLink } from "./delivery_sender.ts";
import { PostSettler } from "./post_settler.ts";
import type { RetryLoop } from "./retry_loop.ts";
import { TelegramPace } from "./telegram_pace.ts";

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

/** One messenger in the daemon: it is opened with the current settings, and listens while a question waits. */
export class MessengerWorker {
  readonly sendLoop: RetryLoop;
  readonly sender: DeliverySender;
  readonly settler: PostSettler;
  readonly pace?: TelegramPace;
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
    const link: MessengerLink = {
      settings: () => this.#settings,
      address: () => this.#address,
      messenger: () => this.messenger(),
      hasListenerReported: () => this.#isListenerUp || this.#listenerProblem !== undefined,
    };
    this.sender = new DeliverySender(name, context, link);
    this.sendLoop = this.sender.loop;
    this.pace = name === "telegram" ? new TelegramPace() : undefined;
    this.settler = new PostSettler(name, context, link, this.pace);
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
    this.settler.loop.retryNow();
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

  /** Why answers cannot be received, once that has outlasted a retry or two. */
  get lastingListenerProblem(): string | undefined {
    const { problem, since = Infinity } = this.#listenerProblem ?? {};
    return performance.now() - since > LASTING_MS ? problem : undefined;
  }

  get problems(): string[] {
    const { problem, seenAt = 0 } = this.#listenerProblem ?? {};
    const isCurrent = this.#listening || performance.now() - seenAt < PROBLEM_MS;
    const sending = this.sendLoop.problem ?? this.settler.loop.problem;
    return [isCurrent && problem, sending].flatMap((at) => at ? `${this.name}: ${at}` : []);
  }

  get isBusy(): boolean {
    return this.sendLoop.isBusy || this.settler.loop.isBusy || this.#listening !== undefined;
  }

  /** Starts and stops what the journal calls for. `isWatched` keeps it listening with no question open. */
  tick(isWatched: boolean): void {
    const { journal, closing } = this.context;
    if (this.sender.hasSends) this.sendLoop.start();
    this.settler.tick();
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
    await Promise.all([this.#listening?.done, this.sendLoop.finished(), this.settler.loop.finished()]);
  }
}
