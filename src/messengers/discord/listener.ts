import * as z from "zod/mini";
import { backoffMs, delayed, pause, settlesBefore } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { MASK } from "../../base/text/mask_secrets.ts";
import { LAST_RESPONSES_MS, MessengerError } from "../messenger.ts";
import { connect, type GatewaySession, SESSION } from "./connection.ts";
import { BAD_TOKEN, NO_CONTENT_INTENT } from "./failures.ts";
import { IdentifyBudget } from "./identify_budget.ts";
import { takeTap } from "./interactions.ts";
import type { DiscordContext } from "./memory.ts";
import { HAS_ID } from "./shapes.ts";
import type { TypedMessages } from "./typed_messages.ts";

/** The first two are for messages and their reactions. */
const SERVER_MESSAGES = 3 << 9, DIRECT_MESSAGES = 3 << 12, MESSAGE_CONTENT = 1 << 15;
const READY = z.object({ user: HAS_ID });

const SHORTEST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 60_000;
/** A connection that lasts this long ends a run of failures. */
const SOUND_AFTER_MS = 60_000;
/** By then it is likely that the session's own host is gone. */
const MOST_FAILED_RESUMES = 5;

const NEW_SESSION = "Discord began a new session, so a tap from before it may be lost.";
const OUTDATED = "Discord no longer accepts the way hail connects. Update hail.";
const FINAL_CLOSE_CODES: Readonly<Record<number, string>> = {
  4004: BAD_TOKEN,
  4010: OUTDATED,
  4011: "The Discord bot is in too many servers for one connection. Make a bot for hail alone.",
  4012: OUTDATED,
  4013: OUTDATED,
  4014: NO_CONTENT_INTENT,
};

/** Keeps a gateway session alive, and passes on its events, until its signal aborts. */
export class DiscordListener {
  /** Outlasts `signal`. A tap that was taken never comes again, so its response must go out. */
  readonly #responseSignal: AbortSignal;
  readonly #budget: IdentifyBudget;
  readonly #responses = new Set<Promise<void>>();
  /** Typed messages wait here until those that were missed have been taken. */
  #held?: unknown[];
  #hangUp = new AbortController();
  /** Makes a round trip on the connection, while there is one. */
  #check?: () => void;
  #failures = 0;
  #failedResumes = 0;

  constructor(readonly context: DiscordContext, readonly typed: TypedMessages, readonly signal: AbortSignal) {
    this.#responseSignal = delayed(signal, LAST_RESPONSES_MS);
    this.#budget = new IdentifyBudget(context);
  }

  checkConnection(): void {
    this.#check?.();
  }

  async run(): Promise<void> {
    while (!this.signal.aborted) {
      let waitMs = 0;
      try {
        await this.#connectOnce();
      } catch (error) {
        this.#report(error);
        if (error instanceof MessengerError && error.kind === "refused") break;
        if (error instanceof MessengerError) waitMs = Math.min(error.waitSeconds, 3600) * 1000;
      }
      const delay = backoffMs(this.#failures++, SHORTEST_DELAY_MS, LONGEST_DELAY_MS);
      await pause(Math.max(waitMs, delay * (1 + Math.random() / 4)), this.signal);
    }
    await settlesBefore(new Promise(() => {}), this.signal);
    while (this.#responses.size) await Promise.all(this.#responses);
  }

  async #connectOnce(): Promise<void> {
    const { settings, token, receiver, clock, memory } = this.context;
    const intents = !settings.channelId
      ? DIRECT_MESSAGES
      : DIRECT_MESSAGES | SERVER_MESSAGES | (settings.hasContentIntent ? MESSAGE_CONTENT : 0);
    // A session keeps the intents that it began with.
    const sessionKey = `session/${intents}`;
    const session = this.#failedResumes < MOST_FAILED_RESUMES
      ? memory.recall(sessionKey, SESSION)
      : undefined;
    const url = session?.resumeURL ?? await this.#awaitTurnToIdentify();
    if (this.signal.aborted) return;

    let readyAt: number | undefined;
    const onEvent = (name: string, data: unknown, current: GatewaySession | undefined): void => {
      if (name === "INTERACTION_CREATE") {
        this.#start(takeTap(data, this.context, this.#responseSignal), true);
      } else if (name === "MESSAGE_CREATE") return this.#takeTyped(data);
      else if (name === "MESSAGE_UPDATE") {
        this.#start(this.typed.takeUpdate(data, this.#responseSignal));
      } else if (name === "MESSAGE_REACTION_ADD") {
        this.#start(this.typed.takeReaction(data, this.#responseSignal));
      } else if (name === "READY" || name === "RESUMED") {
        readyAt = performance.now();
        if (name === "READY") {
          memory.remember("user", READY.safeParse(data).data?.user.id);
          receiver.recordLoss(NEW_SESSION);
        }
        receiver.report(undefined);
        this.#start(this.#catchUp());
      } else return;
      memory.remember(sessionKey, current);
    };
    const beforeIdentify = (): void => this.#budget.spend();
    this.#held ??= [];
    this.#hangUp = new AbortController();
    const signal = AbortSignal.any([this.signal, this.#hangUp.signal]);
    const onCaughtUp = (time: number): void => {
      if (!this.#held && !signal.aborted) receiver.recordCaughtUp(time);
    };
    const onReady = (check: () => void): void => void (this.#check = check);
    const plan = { clock, token, intents, url, session, beforeIdentify, onEvent, onCaughtUp, onReady };
    const ending = await connect(plan, signal).finally(() => this.#check = undefined);
    memory.remember(sessionKey, ending.session);

    this.#failedResumes = session && readyAt === undefined ? this.#failedResumes + 1 : 0;
    if (readyAt !== undefined && (this.signal.aborted || performance.now() - readyAt > SOUND_AFTER_MS)) {
      this.#failures = 0;
      this.#budget.noteSoundSession();
    }
    const { code = 0 } = ending;
    if (FINAL_CLOSE_CODES[code]) throw new MessengerError("refused", FINAL_CLOSE_CODES[code]);
    // Discord often asks for a reconnection, and often lets a paused session lapse. Neither is a failure yet.
    if (this.#failures === 0 && (readyAt !== undefined || (session && !ending.session))) return;
    const detail = code >= 4000 ? ` (close code ${code})` : "";
    const problem = `The connection to Discord's gateway keeps failing${detail}.`;
    throw new MessengerError("unavailable", `${problem} hail goes on trying. Check the network.`);
  }

  async #awaitTurnToIdentify(): Promise<string> {
    const { url, waitMs } = await this.#budget.check(this.signal);
    if (waitMs > 10_000) {
      this.context.receiver.report(
        `Discord keeps ending the bot's sessions, so the next is opened in ${Math.round(waitMs / 1000)} s. ` +
          "Answer with `hail human answer` until then.",
      );
    }
    await pause(waitMs, this.signal);
    return url;
  }

  #takeTyped(event: unknown): void {
    if (this.#held) this.#held.push(event);
    else this.#start(this.typed.take(event, this.#responseSignal));
  }

  async #catchUp(): Promise<void> {
    const held = this.#held ??= [];
    try {
      held.unshift(...await this.typed.recent(this.signal));
    } finally {
      this.#held = undefined;
    }
    if (this.signal.aborted) return;
    for (const event of held.splice(0)) this.#takeTyped(event);
  }

  /** Runs `response` without holding up events. A tap, unlike a typed message, cannot be fetched again. */
  #start(response: Promise<void>, isTap = false): void {
    const watched = response.catch((error) => {
      if (isTap) this.context.receiver.recordLoss("a tap on Discord could not be recorded.");
      this.#report(error);
      // The next connection catches up on what was not taken, and withdraws the report.
      this.#hangUp.abort();
    }).finally(() => this.#responses.delete(watched));
    this.#responses.add(watched);
  }

  #report(error: unknown): void {
    if (this.signal.aborted) return;
    try {
      this.context.receiver.report(messageOf(error).replaceAll(this.context.token, MASK));
    } catch {
      // The receiver itself is failing, and there is nobody else to tell.
    }
  }
}
