import { pause } from "../../../base/async.ts";
import { messageOf } from "../../../base/errors.ts";
import { type JsonObject, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import type { SessionReports } from "../../driver.ts";
import type { CodexConnection } from "./connection.ts";
import { answerDialog } from "./dialogs.ts";
import { cursorOf, subscribe, turnsAfter } from "./history.ts";
import { isWorking, type LoadedThread } from "./loaded_thread.ts";
import { CodexPlans, type PlanningThread } from "./plans.ts";
import { promptOfItem } from "./prompt_items.ts";
import { CodexPrompts, type PromptedThread } from "./prompts.ts";
import { isOpenItem, reportTool, TurnTranscript } from "./transcript.ts";

/** A thread's first turn may be announced just before Codex has recorded it. */
const SUBSCRIBE_TRIES = 40;
const RETRY_MS = 25;

/** A thread for as long as it is shared: its turns, and the dialogs of it and its subagents. */
export class CodexFollower implements PromptedThread, PlanningThread {
  readonly prompts = new CodexPrompts(this);
  readonly #plans = new CodexPlans(this);
  readonly #closed = new AbortController();
  readonly #subscribed = new Set<string>();
  /** The turn that each working thread is in. */
  readonly #turns = new Map<string, string>();
  readonly #endedTurns = new Set<string>();
  /** The tool calls that have started and not ended, by id. A command can outlast its turn. */
  readonly #openItems = new Map<unknown, { readonly turnId?: string; readonly item: unknown }>();
  #transcript?: TurnTranscript;
  #hasActiveGoal = false;
  /** The plan that the latest turn has made. */
  #plan?: string;

  constructor(
    readonly thread: LoadedThread,
    readonly connection: CodexConnection,
    readonly reports: SessionReports,
    readonly cursor: number,
  ) {}

  get isInTurn(): boolean {
    return this.#turns.has(this.thread.id);
  }

  get isBusy(): boolean {
    return this.#subscribed.has(this.thread.id) ? this.isInTurn : isWorking(this.thread.status);
  }

  hasEnded(turnId: string): boolean {
    return this.#endedTurns.has(turnId);
  }

  request(method: string, params: JsonObject = {}): Promise<unknown> {
    return this.connection.request(method, { threadId: this.thread.id, ...params });
  }

  async readConfig(): Promise<unknown> {
    return valueAt(await this.connection.request("config/read", { cwd: this.thread.dir }), "config");
  }

  async begin(): Promise<void> {
    await this.#subscribe(this.thread);
    for (const subagent of this.thread.subagents) await this.#subscribe(subagent);
  }

  async #subscribe(thread: LoadedThread, hasHadTurn = false): Promise<void> {
    const isOwn = thread === this.thread;
    // Resuming an idle subagent would only keep it loaded.
    if (
      this.#subscribed.has(thread.id) || this.#closed.signal.aborted || (!isOwn && !isWorking(thread.status))
    ) return;
    const attempt = (): Promise<unknown> =>
      subscribe(this.connection, thread.id).catch((error) => isOwn ? Promise.reject(error) : undefined);
    let resumed = await attempt();
    for (
      let i = 0;
      !resumed && isOwn && (hasHadTurn || isWorking(thread.status)) && i < SUBSCRIBE_TRIES;
      i++
    ) {
      await pause(RETRY_MS, this.#closed.signal);
      resumed = await attempt();
    }
    if (!resumed) return;
    this.#subscribed.add(thread.id);
    const page = valueAt(resumed, "initialTurnsPage");
    const [latest] = listAt(page, "data");
    if (!isOwn) return this.#replay(thread, latest);
    this.#plans.noteMode(valueAt(resumed, "collaborationMode"));
    const { turns, isCut } = await turnsAfter(this.connection, thread.id, page, this.cursor);
    if (this.#closed.signal.aborted) return;
    if (isCut) {
      this.reports.message(
        [{ kind: "notice", text: "Earlier turns are left out." }],
        `cut:${cursorOf(turns[0])}`,
      );
    }
    for (const turn of turns) this.#replay(thread, turn);
    this.#plan = stringAt(
      listAt(latest, "items").findLast((item) => valueAt(item, "type") === "plan"),
      "text",
    );
    if (latest && !this.isInTurn) this.#afterTurn(latest);
  }

  #replay(thread: LoadedThread, turn: unknown): void {
    const [turnId, isRunning] = [stringAt(turn, "id"), valueAt(turn, "status") === "inProgress"];
    if (turnId === undefined) return;
    this.#startTurn(thread, turnId);
    for (const item of listAt(turn, "items")) {
      const isOpen = isRunning ? isOpenItem(item) : valueAt(item, "status") === "inProgress";
      // The start of a message that is streaming has been missed.
      if (!isOpen || valueAt(item, "text") === undefined) this.#takeItem(thread, turnId, item, !isOpen);
    }
    if (!isRunning) this.#endTurn(thread, turn);
  }

  async take(thread: LoadedThread, method: string, params: unknown): Promise<void> {
    if (this.#closed.signal.aborted) return;
    const at = (...keys: string[]): unknown => valueAt(params, ...keys);
    const turnId = stringAt(params, "turnId") ?? stringAt(params, "turn", "id") ?? "";
    const isOwn = thread === this.thread;
    switch (method) {
      case "thread/status/changed":
        return await this.#subscribe(thread, at("status", "type") === "active");
      case "turn/started":
        return this.#startTurn(thread, turnId);
      case "item/started":
        return this.#takeItem(thread, turnId, at("item"), false);
      case "item/completed":
        if (isOwn) this.#plans.stopSecondYes(turnId, at("item")).catch(this.#reportError);
        return this.#takeItem(thread, turnId, at("item"), true);
      case "turn/completed":
        if (this.hasEnded(turnId)) return;
        this.#endTurn(thread, at("turn"));
        return isOwn ? this.#afterTurn(at("turn")) : undefined;
    }
    if (!isOwn) return;
    if (method === "item/agentMessage/delta" || method === "item/plan/delta") {
      this.#transcript?.stream(stringAt(params, "itemId") ?? "", stringAt(params, "delta") ?? "");
    }
    if (method === "error" && at("willRetry") === true) this.#transcript?.dropDraft();
    if (method.startsWith("thread/goal/")) this.#hasActiveGoal = at("goal", "status") === "active";
    if (method === "thread/settings/updated") this.#plans.noteMode(at("threadSettings", "collaborationMode"));
    if (method === "thread/reverted") this.#plans.withdraw();
  }

  #startTurn(thread: LoadedThread, turnId: string): void {
    if (this.hasEnded(turnId) || this.#turns.get(thread.id) === turnId) return;
    this.#turns.set(thread.id, turnId);
    if (thread !== this.thread) return;
    this.#transcript = new TurnTranscript(turnId, this.reports);
    this.#plan = undefined;
    this.#plans.withdraw();
  }

  #takeItem(thread: LoadedThread, turnId: string, item: unknown, isComplete: boolean): void {
    if (isComplete) this.#openItems.delete(valueAt(item, "id"));
    else if (valueAt(item, "status") !== undefined) {
      this.#openItems.set(valueAt(item, "id"), { turnId, item });
    }
    if (thread !== this.thread) return;
    if (this.#transcript?.id === turnId) this.#transcript.take(item, isComplete);
    else reportTool(this.reports, item, isComplete);
    if (isComplete && valueAt(item, "type") === "plan") this.#plan = stringAt(item, "text");
    const request = isComplete ? promptOfItem(item)?.request : undefined;
    if (request !== undefined) this.prompts.noteRead(request);
  }

  #endTurn(thread: LoadedThread, turn: unknown): void {
    const turnId = stringAt(turn, "id") ?? "";
    this.#startTurn(thread, turnId);
    this.#turns.delete(thread.id);
    this.#endedTurns.add(turnId);
    if (thread !== this.thread) return;
    this.#transcript?.end(turn);
    this.#transcript = undefined;
  }

  readonly #reportError = (error: unknown): void =>
    this.reports.message([{ kind: "notice", text: messageOf(error) }]);

  /** What this starts must not hold up the notifications. */
  #afterTurn(turn: unknown): void {
    this.prompts.afterTurn(turn).catch(this.#reportError);
    if (this.#plan && valueAt(turn, "status") === "completed") {
      this.#plans.offer(this.#plan).catch(this.#reportError);
    }
  }

  async answer(method: string, params: unknown, withdrawn: AbortSignal): Promise<JsonObject | undefined> {
    const signal = AbortSignal.any([withdrawn, this.#closed.signal]);
    if (signal.aborted) return undefined;
    const { item } = this.#openItems.get(valueAt(params, "itemId")) ?? {};
    const passOn = (text: string): Promise<unknown> =>
      this.request("turn/steer", {
        threadId: valueAt(params, "threadId"),
        expectedTurnId: valueAt(params, "turnId"),
        input: [{ type: "text", text }],
      }).catch(() => {});
    return await answerDialog(this.reports, { method, params, item, signal, passOn });
  }

  /** An interrupted turn leaves its commands running, and an active goal would begin the next. Never rejects. */
  async stop(): Promise<void> {
    if (this.#hasActiveGoal) await this.request("thread/goal/set", { status: "paused" }).catch(() => {});
    const latest = this.prompts.unstartedTurn;
    const turns = new Map([...latest ? [[this.thread.id, latest] as const] : [], ...this.#turns]);
    await Promise.allSettled([...turns].map(([threadId, turnId]) => this.#stopTurn(threadId, turnId)));
  }

  /** What an earlier turn has left in the background, such as a server, goes on. */
  async #stopTurn(threadId: string, turnId: string): Promise<void> {
    await this.request("turn/interrupt", { threadId, turnId });
    for (
      const command of listAt(await this.request("thread/backgroundTerminals/list", { threadId }), "data")
    ) {
      if ((this.#openItems.get(valueAt(command, "itemId"))?.turnId ?? turnId) !== turnId) continue;
      await this.request("thread/backgroundTerminals/terminate", {
        threadId,
        processId: valueAt(command, "processId"),
      });
    }
  }

  close(): void {
    this.#closed.abort();
    this.#plans.withdraw();
    this.prompts.dropQueued("hail stopped following the session before its turn came");
  }

  /** A subscription would keep the thread loaded, and so from being resumed elsewhere. */
  async unsubscribe(): Promise<void> {
    const threads = [this.thread, ...this.thread.subagents];
    await Promise.allSettled(threads.map(({ id }) => this.request("thread/unsubscribe", { threadId: id })));
  }
}
