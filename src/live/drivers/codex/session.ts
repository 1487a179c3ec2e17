import { messageOf } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/text/json.ts";
import type {
  DriverContext,
  FoundSession,
  PromptRefusal,
  SessionDriver,
  SessionOrigin,
  SessionPrompt,
  SessionReports,
  SessionStatus,
} from "../../driver.ts";
import type { CodexConnection } from "./connection.ts";
import { CodexFollower } from "./follower.ts";
import { isWorking, type LoadedThread } from "./loaded_thread.ts";
import type { CodexTerminal } from "./terminals.ts";

/** Longer than Codex takes between one turn and the next that a queued prompt, a goal or a subagent begins. */
const REST_MS = 1000;

export interface SessionPlace {
  /** Absent once it has gone. */
  readonly terminal?: CodexTerminal;
  readonly origin: SessionOrigin;
  /** Whether it runs beside the terminal's main conversation, and so takes neither its name nor its sharing. */
  readonly isExtra: boolean;
  /** Whether the thread was empty when the terminal turned to it. */
  readonly isNew: boolean;
}

export function foundSession(
  { id, dir, status }: LoadedThread,
  { origin, isNew }: SessionPlace,
): FoundSession {
  return { ...origin, id, isNew, program: "codex", dir, status, since: 0 };
}

/** A terminal's thread as a live session, which outlasts the terminal while it has work. It is subscribed to only while shared. */
export class CodexSession implements SessionDriver {
  readonly #reports: SessionReports;
  #follower?: CodexFollower;
  #steps: Promise<unknown>;
  readonly #answers = new Set<Promise<unknown>>();
  /** When it was last given a prompt or changed its status, by `performance.now`. */
  #stirredAt = -Infinity;
  #hasLeft = false;

  /** `before` is the session that the thread has just been, which must unsubscribe before this one subscribes. */
  constructor(
    readonly thread: LoadedThread,
    public place: SessionPlace,
    readonly connection: CodexConnection,
    readonly context: DriverContext,
    readonly onLeft: (how: "ended" | "offline") => void,
    before?: CodexSession,
  ) {
    this.#steps = before ? before.#steps : Promise.resolve();
    this.#reports = context.host.join({ ...foundSession(thread, place), status: this.#status }, this);
    if (thread.title) this.#reports.title(thread.title);
  }

  get name(): string {
    return this.#reports.name;
  }

  get isFollowed(): boolean {
    return this.#follower !== undefined;
  }

  get isWorking(): boolean {
    return isWorking(this.#status);
  }

  /** Codex's daemon runs the tools of all its terminals, and may itself be a child of the first. */
  hasConversation(id: string): boolean {
    return [this.thread, ...this.thread.subagents].some((thread) => thread.id === id);
  }

  get #status(): SessionStatus {
    const { status, subagents } = this.thread;
    const has = (wanted: SessionStatus): boolean => subagents.values().some((at) => at.status === wanted);
    if (has("waiting")) return "waiting";
    // With no terminal to take a next prompt, a subagent's work is all that the session is there for.
    return !this.place.terminal && !isWorking(status) && has("busy") ? "busy" : status;
  }

  /** Ends the session, unless it has work. To be called again until it has none. */
  goOnWithoutTerminal(): void {
    this.place = { ...this.place, terminal: undefined };
    this.showStatus();
    this.#inOrder(() => {
      const isResting = !this.isWorking && !this.#follower?.isInTurn;
      if (isResting && performance.now() - this.#stirredAt > REST_MS) this.leave("ended");
    });
  }

  /** Runs after all earlier steps, so that what is new waits for a catch-up. After a fault the session joins again. */
  #inOrder(step: () => unknown): void {
    this.#steps = this.#steps.then(step).catch((error) => {
      if (this.#hasLeft || this.connection.closed.aborted) return;
      this.context.warn(`${this.#reports.name} was dropped: ${messageOf(error)}`);
      this.leave("offline");
    });
  }

  showStatus(): void {
    this.#inOrder(() => {
      // Codex calls a thread idle just before it gives the turn's end.
      const isEnding = !this.isWorking && this.#follower?.isInTurn;
      this.#reports.status(isEnding ? "busy" : this.#status);
    });
  }

  take(thread: LoadedThread, method: string, params: unknown): void {
    const follower = this.#follower;
    if (follower) this.#inOrder(() => follower.take(thread, method, params));
    if (method === "thread/name/updated" && this.thread.title) this.#reports.title(this.thread.title);
    if (method !== "thread/status/changed" && method !== "turn/completed") return;
    this.#stirredAt = performance.now();
    this.showStatus();
  }

  /** Undefined leaves the request to the terminal. */
  async answer(method: string, params: unknown, signal: AbortSignal): Promise<JsonObject | undefined> {
    const follower = this.#follower;
    await this.#steps;
    if (!follower) return undefined;
    const answer = follower.answer(method, params, signal);
    this.#answers.add(answer);
    return await answer.finally(() => this.#answers.delete(answer));
  }

  share(isShared: boolean, cursor: number): void {
    if (this.#hasLeft) return;
    if (!isShared) return this.#unfollow();
    const isNew = !this.#follower;
    const follower = this.#follower ??= new CodexFollower(
      this.thread,
      this.connection,
      this.#reports,
      cursor,
    );
    this.#inOrder(async () => {
      if (isNew) await follower.begin();
      this.#reports.caughtUp();
    });
    this.showStatus();
  }

  #unfollow(): void {
    const follower = this.#follower;
    if (!follower) return;
    this.#follower = undefined;
    follower.close();
    // The next subscription brings the open requests again, and one that is still being withdrawn would be passed over.
    const withdrawn = Promise.allSettled(this.#answers);
    this.#inOrder(() => Promise.all([follower.unsubscribe(), withdrawn]));
    this.showStatus();
  }

  async prompt(prompt: SessionPrompt): Promise<PromptRefusal | undefined> {
    await this.#steps;
    if (!this.place.terminal && !this.isWorking) return { isBusy: false, reason: "its terminal has closed" };
    if (!this.#follower) return { isBusy: false, reason: "it is not shared" };
    this.#stirredAt = performance.now();
    return await this.#follower.prompts.send(prompt);
  }

  stop(): void {
    void this.#steps.then(() => this.#follower?.stop());
  }

  leave(how: "ended" | "offline"): void {
    if (this.#hasLeft) return;
    this.#hasLeft = true;
    this.#unfollow();
    this.#reports.leave(how);
    this.onLeft(how);
  }

  close(): void {
    this.leave("offline");
  }
}
