import type { AgentQuestion, PermissionPrompt } from "../agents/permissions.ts";
import { messageOf } from "../base/errors.ts";
import type { Event } from "../base/event.ts";
import { maskCutSecret, maskedExcerpt } from "../base/text/mask_secrets.ts";
import type { Services } from "../core/services.ts";
import { appendEvent } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { type LiveSession, saveSession } from "../store/live_sessions.ts";
import { Dialogs } from "./dialogs.ts";
import type { BackgroundStatus, SessionDriver, SessionReports, SessionStatus } from "./driver.ts";
import { SessionMirror } from "./mirror.ts";
import { threadOf } from "./names.ts";
import { Prompts } from "./prompts.ts";
import { firstTitle, sessionTitle, titleAmong, transcribed } from "./transcript.ts";
import { WorkPeriods } from "./work_periods.ts";

/** After this, a driver that has not caught up no longer holds up an ask. */
const CATCH_UP_LIMIT_MS = 12_000;
const DRAFT_UNITS = 100_000;
const EXACT_MESSAGES = 16;

export type NewsKind = "state" | "entries" | "draft";

export interface LinkHost {
  readonly journal: Journal;
  readonly services: Omit<Services, "config">;
  readonly isMirrored: () => boolean;
  readonly tell: (session: string, kind: NewsKind) => void;
  /** As `setQuestions` takes them. */
  readonly questionsOf: (link: Link) => string[];
  /** `withdrawn` resolves once the session's open decisions are recorded as withdrawn. */
  readonly onLeft: (link: Link, withdrawn: Promise<void>) => void;
}

/** One connected session: what its driver reports goes into the journal. No report throws. */
export class Link implements SessionReports {
  readonly journal: Journal;
  readonly prompts: Prompts = new Prompts(this);
  readonly work: WorkPeriods;
  /** The last messages as they were said, by `seq`, for an asker. The journal's are masked. */
  readonly exactWords = new Map<number, string>();
  readonly #dialogs: Dialogs;
  readonly #mirror: SessionMirror;
  #openDialogs = 0;
  #questions?: readonly string[];
  #hasBegun = false;
  #hasLeft = false;
  /** As the program gave it, kept for when the session is shared. */
  #title = "";
  #draft: { readonly words: string; shown?: string } = { words: "" };
  /** By `performance.now`. */
  #catchUpEnds = Infinity;

  /** `restedAt` counts for a session that joins in mid-turn. */
  constructor(
    public session: LiveSession,
    status: SessionStatus,
    restedAt: number,
    readonly driver: SessionDriver,
    readonly host: LinkHost,
  ) {
    this.journal = host.journal;
    this.work = new WorkPeriods(status, restedAt, session.seen);
    this.#dialogs = new Dialogs(this, host.services);
    this.#mirror = new SessionMirror(host.journal, this);
  }

  get name(): string {
    return this.session.name;
  }

  get isShared(): boolean {
    return this.session.isShared && !this.#hasLeft;
  }

  get cursor(): number {
    return this.session.cursor;
  }

  get isWorking(): boolean {
    return this.work.isWorking;
  }

  get isCatchingUp(): boolean {
    return performance.now() < this.#catchUpEnds;
  }

  /** Whether it waits on a question that it has asked through hail. */
  get asksPerson(): boolean {
    return this.#questions !== undefined;
  }

  get exactDraft(): string {
    return this.#draft.words;
  }

  /** The reply that is streaming. Masking waits until somebody reads it. */
  get shownDraft(): string {
    return this.#draft.shown ??= transcribed({ kind: "text", text: maskCutSecret(this.#draft.words) }).text;
  }

  /** After a fault the session is dropped, so that nothing moves the cursor past a gap. It joins again, and catches up. */
  #guarded(work: () => void): void {
    if (this.#hasLeft) return;
    try {
      work();
    } catch (error) {
      this.host.services.warn(`a live session was dropped: ${messageOf(error)}`);
      this.drop("offline");
    }
  }

  #save(changes: Partial<LiveSession>): void {
    this.session = { ...this.session, ...changes, seen: this.journal.clock.now() };
    saveSession(this.journal, this.session);
    this.host.tell(this.session.id, "state");
  }

  #showState(): void {
    this.#guarded(() => {
      const questions = this.#questions;
      const needsPerson = this.#openDialogs > 0 || questions !== undefined ||
        this.work.background === "waiting";
      const state = needsPerson ? "waiting" : this.work.status;
      const isBetweenTurns = needsPerson && !this.isWorking;
      const isSame = state === this.session.state && isBetweenTurns === !!this.session.isBetweenTurns &&
        questions?.join() === this.session.questions?.join();
      if (!isSame) this.#save({ state, isBetweenTurns, questions });
    });
  }

  #tellDriver(): void {
    const { isShared, cursor } = this.session;
    this.#catchUpEnds = isShared ? performance.now() + CATCH_UP_LIMIT_MS : 0;
    if (this.#hasBegun) this.driver.share(isShared, cursor);
  }

  /** To be called once `join` has returned. */
  begin(): void {
    this.#hasBegun = true;
    this.#guarded(() => this.#tellDriver());
  }

  /** Throws if the change cannot be recorded. Sharing then does not begin, but it does end. */
  setShared(isShared: boolean, choices: Pick<LiveSession, "choice" | "choiceInside"> = {}): void {
    const title = isShared
      ? this.#title || this.session.title || firstTitle(this.journal, this.session.id)
      : "";
    if (!isShared) {
      this.#setDraft("");
      this.prompts.loseSight();
      this.#mirror.forgetPast();
      this.#dialogs.withdrawAll("its session is no longer shared");
    }
    const before = this.session;
    try {
      this.#save({ ...choices, isShared, title });
    } catch (error) {
      if (isShared) this.session = before;
      throw error;
    } finally {
      this.#tellDriver();
    }
  }

  /** Its dialogs are asked again, since their titles and their thread would now mean another session. */
  rename(name: string): void {
    if (name === this.name) return;
    this.#guarded(() => {
      this.#dialogs.withdrawAll(`its session is now ${name}`);
      this.#save({ name, thread: threadOf(name) });
      this.#tellDriver();
    });
  }

  /** The ids of the open questions and approvals on which the agent waits, through hail's own tools. */
  setQuestions(questions: readonly string[]): void {
    this.#questions = questions.length > 0 ? [...new Set(questions)] : undefined;
    this.#showState();
  }

  choose(isShared: boolean): void {
    const choice = isShared ? "share" : "unshare";
    this.#guarded(() => this.setShared(isShared, { choice, choiceInside: choice }));
  }

  status(status: SessionStatus, background?: BackgroundStatus): void {
    this.work.update(status, background, this.journal.clock.now());
    if (!this.work.isWorking) this.#setDraft("");
    if (!this.work.isActive) this.#questions = undefined;
    if (status !== "waiting" || this.session.state === "waiting") return this.#showState();
    // The dialog may be the form of one of hail's approvals, which must be named from the start.
    this.#guarded(() => this.setQuestions(this.host.questionsOf(this)));
  }

  title(given: string): void {
    const title = this.#title = sessionTitle(given);
    if (this.isShared && title && title !== this.session.title) this.#guarded(() => this.#save({ title }));
  }

  #setDraft(words: string): void {
    if (words === this.#draft.words) return;
    this.#draft = { words };
    this.host.tell(this.session.id, "draft");
  }

  draft(text: string): void {
    if (this.isShared) this.#setDraft(text.slice(0, DRAFT_UNITS));
  }

  /** Returns the event's `seq`, unless it was stored before. */
  #append(event: Event, key: string | null): number | undefined {
    const stored = transcribed(event);
    const seq = appendEvent(this.journal, { session: this.session.id }, stored, key);
    if (seq !== undefined && this.host.isMirrored()) this.#mirror.add(stored, this.isCatchingUp);
    return seq;
  }

  #noteStored(event: Event, seq: number): void {
    if (event.kind === "prompt") this.prompts.arrived(event);
    if (event.kind !== "text" && event.kind !== "ending") return;
    this.#setDraft("");
    if (event.kind === "text" || event.isOk) this.exactWords.set(seq, event.text);
    if (this.exactWords.size > EXACT_MESSAGES) this.exactWords.delete(this.exactWords.keys().next().value!);
  }

  #store(events: readonly Event[], cursor?: number | string): void {
    const { journal, session: before } = this;
    const session = {
      ...before,
      title: before.title || titleAmong(events),
      cursor: Math.max(before.cursor, typeof cursor === "number" ? cursor : 0),
      seen: journal.clock.now(),
    };
    const seqs = journal.transaction(() => {
      saveSession(journal, session);
      return events.map((event, i) => this.#append(event, cursor === undefined ? null : `${cursor}:${i}`));
    });
    this.session = session;
    seqs.forEach((seq, i) => seq !== undefined && this.#noteStored(events[i]!, seq));
    if (session.title !== before.title) this.host.tell(session.id, "state");
    if (seqs.some((seq) => seq !== undefined)) this.host.tell(session.id, "entries");
  }

  message(events: readonly Event[], cursor?: number | string): void {
    if (this.isShared) this.#guarded(() => this.#store(events, cursor));
  }

  resumed(): void {
    this.#guarded(() => this.#mirror.forgetRepeats());
  }

  caughtUp(): void {
    this.#catchUpEnds = 0;
    this.#guarded(() => this.#mirror.postPast() && this.host.tell(this.session.id, "entries"));
    this.host.tell(this.session.id, "state");
  }

  promptFailed(request: string, reason: string): void {
    this.#guarded(() => {
      const problem = `${this.name} did not run the prompt: ${maskedExcerpt(reason, 300)}`;
      const prompt = this.prompts.fail(request, problem);
      this.message([{ kind: "notice", request, text: prompt ? `${problem}\n\n${prompt}` : problem }]);
    });
  }

  async #asking<T>(ask: () => Promise<T | undefined>): Promise<T | undefined> {
    if (!this.isShared) return undefined;
    const answer = ask();
    this.#openDialogs++;
    this.#showState();
    return await answer.finally(() => (this.#openDialogs--, this.#showState()));
  }

  askPermission(prompt: PermissionPrompt, signal: AbortSignal): Promise<boolean | undefined> {
    return this.#asking(() => this.#dialogs.permission(prompt, signal));
  }

  async askQuestion(question: AgentQuestion, signal: AbortSignal): Promise<string | false | undefined> {
    const answer = await this.#asking(() => this.#dialogs.question(question, signal));
    // A program has the answer at most in a tool's output, which a transcript folds away.
    const text = answer === false ? "Declined." : `Answered: ${answer}`;
    if (answer !== undefined) this.message([{ kind: "notice", text }]);
    return answer;
  }

  leave(state: "ended" | "offline"): void {
    if (state === "ended") {
      for (const id of this.prompts.waiting) this.promptFailed(id, "the session ended first");
    }
    if (this.#hasLeft) return;
    this.#hasLeft = true;
    this.prompts.loseSight();
    this.host.onLeft(this, this.#dialogs.withdrawAll("the connection to its session has ended"));
    try {
      this.#save({ state });
      this.#mirror.postPast();
    } catch (error) {
      this.host.services.warn(`the end of a live session was not recorded: ${messageOf(error)}`);
    }
  }

  /** hail lets go of the session. `isReplaced` says that another program has joined with the same conversation. */
  drop(state: "ended" | "offline", isReplaced = false): void {
    if (this.#hasLeft) return;
    this.leave(state);
    this.driver.close(isReplaced);
  }
}
