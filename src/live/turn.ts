// A prompt's reply is found in the transcript, not on the wire, so that it survives a restart of the daemon.

import { Wakeup } from "../base/async.ts";
import type { TurnProgress } from "../ipc/protocol.ts";
import { EventFollower, linkToCall, type StoredEvent } from "../store/events.ts";
import { BRIEF_WAIT_MS } from "../store/journal.ts";
import { readSession } from "../store/live_sessions.ts";
import { RETURN_LIMIT_MS } from "./arrivals.ts";
import type { LiveHub } from "./hub.ts";
import { whereToAnswer } from "./needs.ts";
import { PromptRefused } from "./prompts.ts";
import { transcribed } from "./transcript.ts";

/** How long a session may be idle with the turn not ended in an answer, or not begun after another's. */
const IDLE_LIMIT_MS = 3000;
/** Longer than a program takes to begin a prompt, or to say why it cannot. */
const BEGIN_LIMIT_MS = 10_000;
/** An answer waits this long for its session to be idle, so that the asker's next prompt finds it so. */
const SETTLE_LIMIT_MS = 1000;
/** The asker's clock stands still for a few seconds after each word that the session needs the person. */
const NEED_REPEAT_MS = 1000;
/** A session waits a moment before its dialog is a decision, and the first word should say where that is. */
const NEED_DELAY_MS = 300;
const NO_ANSWER = "The turn ended without an answer.";

export interface TurnEnd {
  readonly reply: string;
  readonly problem?: string;
}

export interface AskedPrompt {
  readonly session: string;
  readonly text: string;
  readonly request: string;
  /** The ask of the call that sends it. */
  readonly call?: number;
  /** The transcript's last entry before the prompt was sent. */
  readonly after: number;
}

/** One prompt to a session, and what follows from it. */
export class LiveTurn {
  readonly #storedPrompt: string;
  readonly #events: EventFollower;
  #hasBegun = false;
  /** Whether somebody else's prompt has begun a turn: before ours began, or after it. */
  #isOthers = false;
  /** True where ours lost a race, and the program added it to the other prompt's turn. */
  #hasJoined = false;
  #lastWords = "";
  /** After a failure the program may try again, so only an answer is final. */
  #ending?: { readonly isOk: boolean; readonly text: string; readonly at: number };
  #refusal?: string;
  #toldDraft = "";
  #isTelling = false;
  /** When the asker was last told that the session needs the person. Undefined while it does not. */
  #toldNeedAt?: number;

  /** `tell` gets the turn's steps and its streaming text, and resolves once the asker has taken them. */
  constructor(
    readonly hub: LiveHub,
    readonly asked: AskedPrompt,
    readonly tell: (progress: TurnProgress) => Promise<void>,
  ) {
    this.#storedPrompt = transcribed({ kind: "prompt", text: asked.text }).text;
    this.#events = new EventFollower(hub.journal, { session: asked.session }, asked.after);
  }

  get #isOver(): boolean {
    return this.#hasBegun && (this.#isOthers || this.#ending?.isOk === true);
  }

  #link(seq: number): void {
    const { hub: { journal }, asked: { call } } = this;
    if (call === undefined) return;
    try {
      journal.waitingAtMost(BRIEF_WAIT_MS, () => linkToCall(journal, seq, call));
    } catch {
      // A journal that is locked or full must not cost the asker its reply.
      journal.defer(() => linkToCall(journal, seq, call));
    }
  }

  #takePrompt({ seq, request, text, joinsTurn }: StoredEvent & { kind: "prompt" }): void {
    // A program may not keep the id, and may put words of its own around the text.
    const isOurs = request === undefined ? text.includes(this.#storedPrompt) : request === this.asked.request;
    if (isOurs && !this.#hasBegun) {
      this.#link(seq);
      this.#hasJoined = joinsTurn === true;
      this.#hasBegun = true;
      this.#isOthers = false;
    } else if (!joinsTurn) this.#isOthers = true;
  }

  #takeOwn(event: StoredEvent): void {
    const { seq, ts: _, ...step } = event;
    if (step.kind === "tool_start" || step.kind === "tool_end") this.tell({ seq, step });
    if (step.kind === "tool_start" || step.kind === "text") this.#ending = undefined;
    if (step.kind !== "text" && step.kind !== "ending") return;
    this.#link(seq);
    const text = this.hub.linkOf(this.asked.session)?.exactWords.get(seq) ?? step.text;
    if (step.kind === "ending") this.#ending = { isOk: step.isOk, text, at: performance.now() };
    if (step.kind === "ending" && !step.isOk) return;
    this.#lastWords = text;
    this.#toldDraft = "";
    this.tell({ seq, step: { kind: "text", text } });
  }

  #take(events: readonly StoredEvent[]): void {
    for (const event of events) {
      if (event.kind === "prompt" && this.#hasBegun && !event.joinsTurn) this.#isOthers = true;
      if (this.#isOver) continue;
      if (event.kind === "notice" && event.request === this.asked.request) this.#refusal = event.text;
      else if (event.kind === "prompt") this.#takePrompt(event);
      else if (this.#hasBegun) this.#takeOwn(event);
    }
  }

  /** Each draft holds all that the last did, so a slow asker gets fewer. */
  #tellDraft(wakeup: Wakeup): void {
    const draft = this.hub.linkOf(this.asked.session)?.exactDraft;
    if (!this.#hasBegun || this.#isOver || this.#isTelling || !draft || draft === this.#toldDraft) return;
    this.#toldDraft = draft;
    this.#isTelling = true;
    this.tell({ draft, follows: this.#events.cursor }).then(() => (this.#isTelling = false, wakeup.ring()));
  }

  #tellNeed(): void {
    const [session, now] = [this.hub.linkOf(this.asked.session)?.session, performance.now()];
    if (session?.state !== "waiting") {
      if (this.#toldNeedAt !== undefined) this.tell({ need: "" });
      this.#toldNeedAt = undefined;
    } else if (now - (this.#toldNeedAt ??= now + NEED_DELAY_MS - NEED_REPEAT_MS) >= NEED_REPEAT_MS) {
      // An asker that is suspended is not sent more than it takes.
      this.#toldNeedAt = Infinity;
      this.tell({ need: whereToAnswer(this.hub.journal, session) }).then(() => this.#toldNeedAt &&= now);
    }
  }

  /** Stops the session, unless it is working for somebody else. */
  stop(): void {
    this.#take(this.#events.read());
    if (!this.#isOthers && !this.#isOver && !this.#hasJoined && this.#refusal === undefined) {
      this.hub.stop(this.asked.session);
    }
  }

  #end(otherwise: string): TurnEnd {
    const ending = this.#ending;
    if (ending?.isOk) return ending.text ? { reply: ending.text } : { reply: "", problem: NO_ANSWER };
    return { reply: this.#lastWords, problem: ending?.text ?? otherwise };
  }

  /** Why a session that has not been seen for `quietMs` is given up. Undefined while it may yet return. */
  #whyGone(quietMs: number): string | undefined {
    const session = readSession(this.hub.journal, this.asked.session);
    if (session?.state === "ended") return "The session has ended. It may still have done the work.";
    if (session?.isShared === false) return "The session is no longer shared. Its turn was not stopped.";
    if (quietMs > RETURN_LIMIT_MS) return "The connection to the session was lost. It may still do the work.";
  }

  /** Resolves to undefined if `signal` aborts first. Throws a `PromptRefused` if the session did not run the prompt. */
  ended(signal: AbortSignal): Promise<TurnEnd | undefined> {
    const { hub, asked: { session } } = this;
    const wakeup = new Wakeup();
    const unwatch = hub.watch((news) => news.session === session && wakeup.ring());
    let workedAt = performance.now();
    const look = (events: StoredEvent[]): TurnEnd | undefined => {
      this.#take(events);
      if (signal.aborted) return undefined;
      if (this.#refusal) throw new PromptRefused("could_not_run", this.#refusal.split("\n", 1)[0]!);
      this.#tellDraft(wakeup);
      this.#tellNeed();
      const [link, now, ending] = [hub.linkOf(session), performance.now(), this.#ending];
      const isWorking = link && (link.isCatchingUp || link.isWorking);
      if (isWorking) workedAt = now;
      if (this.#hasBegun && this.#isOthers) return this.#end("Another prompt came before its answer.");
      if (ending?.isOk && (!isWorking || now - ending.at > SETTLE_LIMIT_MS)) return this.#end("");
      if (ending && link && !isWorking) return this.#end("");
      const quietMs = now - workedAt;
      if (link && quietMs > (this.#hasBegun || this.#isOthers ? IDLE_LIMIT_MS : BEGIN_LIMIT_MS)) {
        return this.#end(this.#hasBegun ? NO_ANSWER : "The session never began the prompt.");
      }
      const whyGone = link ? undefined : this.#whyGone(quietMs);
      if (whyGone) return this.#end(whyGone);
    };
    return this.#events.follow(look, signal, wakeup).finally(unwatch);
  }
}
