import { messageOf } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/text/json.ts";
import type {
  DriverContext,
  PromptRefusal,
  SessionDriver,
  SessionPrompt,
  SessionReports,
  SessionStatus,
} from "../../driver.ts";
import type { CodexConnection } from "./connection.ts";
import { CodexFollower } from "./follower.ts";
import { isWorking, type LoadedThread } from "./loaded_thread.ts";
import type { CodexTerminal } from "./terminals.ts";

export interface SessionPlace {
  readonly terminal: CodexTerminal;
  /** Whether it runs beside the terminal's main conversation, and so takes neither its name nor its sharing. */
  readonly isExtra: boolean;
  /** Whether the thread was empty when the terminal turned to it. */
  readonly isNew: boolean;
}

/** A terminal's thread as a live session. It is subscribed to only while it is shared. */
export class CodexSession implements SessionDriver {
  readonly #reports: SessionReports;
  #follower?: CodexFollower;
  #steps: Promise<unknown> = Promise.resolve();
  #hasLeft = false;

  constructor(
    readonly thread: LoadedThread,
    readonly place: SessionPlace,
    readonly connection: CodexConnection,
    readonly context: DriverContext,
    readonly onLeft: (how: "ended" | "offline") => void,
  ) {
    const { terminal: { pid, ports, tmuxSession }, isExtra, isNew } = place;
    this.#reports = context.host.join({
      id: thread.id,
      // With the port, a later process that gets the same id does not inherit the choice to share.
      instance: isExtra ? thread.id : `${pid}:${ports[0]}`,
      isNew,
      program: "codex",
      dir: thread.dir,
      pid,
      tmux: tmuxSession === undefined ? undefined : { session: tmuxSession },
      status: this.#status,
      since: 0,
    }, this);
    if (thread.title) this.#reports.title(thread.title);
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
    return this.thread.subagents.values().some(({ status }) => status === "waiting")
      ? "waiting"
      : this.thread.status;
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
    if (method === "thread/status/changed" || method === "turn/completed") this.showStatus();
  }

  /** Undefined leaves the request to the terminal. */
  async answer(method: string, params: unknown, signal: AbortSignal): Promise<JsonObject | undefined> {
    const follower = this.#follower;
    await this.#steps;
    return await follower?.answer(method, params, signal);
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
    this.#inOrder(() => follower.unsubscribe());
    this.showStatus();
  }

  async prompt(prompt: SessionPrompt): Promise<PromptRefusal | undefined> {
    await this.#steps;
    return this.#follower
      ? await this.#follower.prompts.send(prompt)
      : { isBusy: false, reason: "it is not shared" };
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
