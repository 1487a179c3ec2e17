import { CodexError } from "../../../agents/readers/codex_rpc.ts";
import { messageOf } from "../../../base/errors.ts";
import { type JsonObject, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import type { PromptRefusal, SessionPrompt, SessionReports } from "../../driver.ts";
import { inputOf, requestOf } from "./prompt_items.ts";

const BUSY = { isBusy: true, reason: "it is in the middle of a turn" };
const STOPPED = "the turn before it was stopped";

/** What prompts need of their thread. */
export interface PromptedThread {
  readonly isBusy: boolean;
  readonly reports: Pick<SessionReports, "promptFailed">;
  /** A request about this thread. */
  request(method: string, params?: JsonObject): Promise<unknown>;
  hasEnded(turnId: string): boolean;
}

/** Sends one thread's prompts, and reports each that Codex takes and then does not show to its model. */
export class CodexPrompts {
  /** The turn that each prompt has gone to, until its item comes. Empty while that is not known. */
  readonly #unread = new Map<string, string>();
  /** Other agents' prompts. Codex's own queue, which outlasts hail's daemon, takes only the person's words. */
  readonly #queued: SessionPrompt[] = [];
  #sending: Promise<unknown> = Promise.resolve();

  constructor(readonly thread: PromptedThread) {}

  /** A turn that Codex has accepted shows in the thread's status only a moment later. */
  get #isBusy(): boolean {
    return this.thread.isBusy || this.#unread.size > 0;
  }

  /** The turn of a prompt that Codex has accepted, and may not have announced yet. */
  get unstartedTurn(): string | undefined {
    return this.#unread.values().find(Boolean);
  }

  /** `settings` are for the turn that it starts. */
  send(prompt: SessionPrompt, settings: JsonObject = {}): Promise<PromptRefusal | undefined> {
    const sent = this.#sending.then(() => this.#deliver(prompt, settings)).catch((error) => {
      this.#unread.delete(prompt.id);
      if (error instanceof CodexError) return { isBusy: false, reason: error.message };
      throw error;
    });
    this.#sending = sent.catch(() => {});
    return sent;
  }

  async #deliver(prompt: SessionPrompt, settings: JsonObject): Promise<PromptRefusal | undefined> {
    if (this.#isBusy && prompt.ifBusy === "refuse") return BUSY;
    if (this.#isBusy && prompt.ifBusy === "queue") {
      if (prompt.isPersons) await this.thread.request("thread/queue/add", inputOf(prompt));
      else this.#queued.push(prompt);
      return undefined;
    }
    this.#unread.set(prompt.id, "");
    // During a turn, this joins that turn.
    const started = await this.thread.request("turn/start", { ...settings, ...inputOf(prompt) });
    if (this.#unread.has(prompt.id)) this.#unread.set(prompt.id, stringAt(started, "turn", "id") ?? "");
    this.#reportUnread();
  }

  noteRead(request: string): void {
    this.#unread.delete(request);
  }

  #reportUnread(): void {
    for (const [id, turnId] of this.#unread) {
      if (!this.thread.hasEnded(turnId)) continue;
      this.#unread.delete(id);
      this.thread.reports.promptFailed(id, "its turn ended before the model was given it");
    }
  }

  async afterTurn(turn: unknown): Promise<void> {
    this.#reportUnread();
    if (valueAt(turn, "status") === "interrupted") return await this.#emptyQueues();
    // A prompt that is refused begins no turn, whose end would bring on the next.
    for (let next; (next = this.#queued.shift());) {
      const reason = await this.send(next).then((refusal) => refusal?.reason, messageOf);
      if (reason === undefined) return;
      this.thread.reports.promptFailed(next.id, reason);
    }
  }

  /** Codex pauses its queue at a stop. The terminal does not show it, and it would run after some later turn. */
  async #emptyQueues(): Promise<void> {
    this.dropQueued(STOPPED);
    for (const queued of listAt(await this.thread.request("thread/queue/list"), "data")) {
      const request = requestOf(stringAt(queued, "clientUserMessageId"));
      if (request === undefined) continue;
      const result = await this.thread.request("thread/queue/delete", {
        queuedSubmissionId: valueAt(queued, "id"),
      });
      if (valueAt(result, "deleted") === true) this.thread.reports.promptFailed(request, STOPPED);
    }
  }

  dropQueued(reason: string): void {
    for (const { id } of this.#queued.splice(0)) this.thread.reports.promptFailed(id, reason);
  }
}
