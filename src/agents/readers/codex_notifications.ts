import { type JsonObject, listAt, parseObject, stringAt, valueAt } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { withoutEscapes } from "../../base/text/plain_text.ts";
import { addUsage, sumOfKnown } from "../../base/usage.ts";
import { loggedDenials } from "./codex.ts";
import { CodexAnswer } from "./codex_answer.ts";
import {
  filesOfItem,
  httpStatusOf,
  outputOfItem,
  readFailure,
  showsSandbox,
  toolOfItem,
  UNMET_GOALS,
} from "./codex_items.ts";
import { EventFormat } from "./event_format.ts";
import type { Reading } from "./reader.ts";

const NO_FINAL_ANSWER = {
  failure: "cut",
  remark: "ended without a final answer, so this is what it said on the way",
} as const;

/** Turns the notifications of Codex's app server into events, for one conversation and its subagents. It sends nothing. */
export abstract class CodexNotifications extends EventFormat {
  override readonly marker = '":';
  override readonly acceptsPlainText = false;
  /** Codex repeats each image that its model is given. */
  override readonly skippable =
    /^\{"method":"(?:item\/.{0,200}"type":"userMessage".{0,200}"type":"image"|rawResponse.{0,600}"type":"input_image")/;

  /** The conversation that is followed, and its `SandboxPolicy`. Any other conversation is a subagent's. */
  protected thread?: { readonly id: string; readonly sandbox?: unknown };
  /** The turn that each working conversation is in. It is empty for a subagent that has yet to start. */
  protected readonly turns = new Map<string, string>();
  /** The tool calls that have started and not ended, by id. A command can outlast its turn. */
  protected readonly openItems = new Map<string, { readonly threadId: string; readonly item: unknown }>();
  /** The followed conversation's last turn, as it ended. */
  protected lastTurn?: unknown;
  /** The status of its goal. Codex starts turns by itself while that is "active". */
  protected goal?: unknown;
  /** Whether the last turn was given a message after the model's last step. */
  protected owesAnswer = false;
  /** Whether the sandbox has stopped a command. That blocks no call whose model then gets leave to go outside it. */
  protected wasStopped = false;

  readonly #answer = new CodexAnswer();
  /** The message that is streaming, and the length of the text before it. */
  #streaming?: { readonly id: unknown; readonly at: number; text: string };
  #unmetGoal?: Omit<Reading, "text">;
  #hookObjection?: string;
  /** Each conversation's last total of tokens, since Codex also repeats a count. */
  readonly #totals = new Map<string, unknown>();
  /** Each subagent's messages in its present turn. */
  readonly #reports = new Map<string, string[]>();
  /** The commands that the model has asked for, and that have no item so far. */
  readonly #unreported = new Map<unknown, string>();

  opens(event: JsonObject): boolean {
    return typeof event.method === "string" || ("id" in event && ("result" in event || "error" in event));
  }

  take({ method, params }: JsonObject): void {
    const threadId = stringAt(params, "threadId");
    if (threadId === undefined || !this.thread) return;
    const isOwn = threadId === this.thread.id;
    const at = (...keys: string[]): unknown => valueAt(params, ...keys);
    switch (method) {
      case "turn/started":
        return this.noteTurn(threadId, stringAt(params, "turn", "id") ?? "");
      case "turn/completed":
      case "thread/closed":
        return isOwn ? this.#endTurn(threadId, at("turn")) : this.#endSubagent(threadId, at("turn"));
      case "item/started":
      case "item/completed":
        return this.#takeItem(threadId, at("item"), method === "item/completed");
      case "rawResponseItem/completed":
        return this.#takeRawItem(at("item"));
      case "thread/tokenUsage/updated":
        return this.#takeUsage(threadId, at("tokenUsage"));
      case "hook/completed":
        return this.#takeHook(at("run"), isOwn);
    }
    if (!isOwn) return;
    if (method === "item/agentMessage/delta") this.#stream(at("itemId"), stringAt(params, "delta") ?? "");
    if (method === "error" && at("willRetry") === true) this.#takeRetry(at("error"));
    if (method === "thread/goal/updated" || method === "thread/goal/cleared") {
      const status = at("goal", "status");
      if (status !== this.goal) {
        this.#unmetGoal = this.goal === "active" ? UNMET_GOALS.get(status) : undefined;
      }
      this.goal = status;
    }
  }

  protected noteTurn(threadId: string, turnId: string): void {
    this.turns.set(threadId, turnId);
    if (threadId === this.thread?.id) return;
    this.#reports.set(threadId, []);
    this.startTool(threadId, "subagent", {});
  }

  #endTurn(threadId: string, turn: unknown): void {
    this.turns.delete(threadId);
    this.lastTurn = turn ?? {};
    if (this.#streaming) this.#answer.add(this.#streaming.text, undefined);
    this.#streaming = undefined;
    this.#answer.keep();
  }

  #endSubagent(threadId: string, turn: unknown): void {
    if (!this.turns.delete(threadId)) return;
    const report = [...this.#reports.get(threadId) ?? [], stringAt(turn, "error", "message") ?? []].flat();
    this.endTool(threadId, valueAt(turn, "status") === "completed", report.join("\n\n"));
  }

  #stream(id: unknown, piece: string): void {
    if (!this.#streaming || this.#streaming.id !== id) {
      this.#streaming = { id, at: this.saidLength, text: "" };
      this.startParagraph();
    }
    this.#streaming.text += piece;
    this.say(piece);
  }

  #takeRetry(error: unknown): void {
    if (this.#streaming) this.takeBack(this.#streaming.at);
    this.#streaming = undefined;
    const reason = stringAt(error, "additionalDetails") ?? "";
    // Without a network, it goes on trying until the time limit.
    this.events.push({ kind: "notice", text: `${stringAt(error, "message")} ${reason}` });
    if (httpStatusOf(error) === 401) this.noteRefusedSignIn(reason);
  }

  #takeItem(threadId: string, item: unknown, isComplete: boolean): void {
    const [type, isOwn] = [valueAt(item, "type"), threadId === this.thread?.id];
    if (type === "userMessage" || type === "hookPrompt") {
      if (!isOwn || !isComplete) return;
      // A message that the steering cut short stays in the text, but Codex has dropped it and answers anew.
      this.#streaming = undefined;
      this.#answer.keep();
      this.owesAnswer = true;
      return;
    }
    this.hasWorked = true;
    if (isOwn && !isComplete) this.owesAnswer = false;
    if (type !== "agentMessage" && type !== "plan") return this.#takeTool(threadId, item, isComplete);
    if (!isComplete) return;
    const [id, text] = [valueAt(item, "id"), stringAt(item, "text") ?? ""];
    if (!isOwn) return void this.#reports.get(threadId)?.push(text);
    const streamed = this.#streaming && this.#streaming.id === id ? this.#streaming.text : "";
    if (text.startsWith(streamed)) this.#stream(id, text.slice(streamed.length));
    this.#streaming = undefined;
    this.#answer.add(text, type === "plan" ? "final_answer" : valueAt(item, "phase"));
  }

  #takeTool(threadId: string, item: unknown, isComplete: boolean): void {
    const [id = "", tool] = [stringAt(item, "id"), toolOfItem(item)];
    if (!tool) return;
    if (!this.openItems.has(id) && threadId === this.thread?.id) this.#answer.noteToolCall();
    this.#unreported.delete(id);
    this.openItems.set(id, { threadId, item });
    this.startTool(id, ...tool);
    if (!isComplete) return;
    this.openItems.delete(id);
    const [status, output] = [valueAt(item, "status") ?? "completed", outputOfItem(item)];
    if (status === "failed" && tool[0] === "shell" && showsSandbox(output, this.thread?.sandbox)) {
      this.wasStopped = true;
      this.events.push({ kind: "denial", text: "shell", id });
    }
    this.endTool(id, status === "completed", output, filesOfItem(item));
    if (status === "declined" || /^MCP tool call requires approval/.test(output)) this.noteDenied(tool[0]);
    // The subagent's first turn may start only after its parent's has ended.
    for (const child of tool[0] === "spawn_agent" ? listAt(item, "receiverThreadIds") : []) {
      if (typeof child === "string" && !this.#reports.has(child)) this.noteTurn(child, "");
    }
  }

  /** A command that the sandbox stops at once gets no item. Only the model's own record shows it. */
  #takeRawItem(item: unknown): void {
    const id = stringAt(item, "call_id");
    if (valueAt(item, "type") === "function_call" && valueAt(item, "name") === "exec_command") {
      this.#unreported.set(id, stringAt(parseObject(stringAt(item, "arguments") ?? ""), "cmd") ?? "");
    }
    const [command, output] = [this.#unreported.get(id), stringAt(item, "output")];
    if (command === undefined || output === undefined) return;
    this.#unreported.delete(id);
    const [head] = /^[^]{0,200}Process exited with code [1-9][^]{0,100}?\nOutput:\n/.exec(output) ?? [];
    if (head === undefined) return;
    const failed = { id, type: "commandExecution", status: "failed", command };
    this.#takeTool(this.thread!.id, { ...failed, aggregatedOutput: output.slice(head.length) }, true);
  }

  #takeUsage(threadId: string, usage: unknown): void {
    const total = valueAt(usage, "total", "totalTokens");
    const isNew = this.turns.has(threadId) && total !== this.#totals.get(threadId);
    this.#totals.set(threadId, total);
    if (!isNew) return;
    const last = (key: string): number | undefined => sumOfKnown(valueAt(usage, "last", key));
    this.usage = addUsage(this.usage, {
      inputTokens: last("inputTokens"),
      outputTokens: last("outputTokens"),
    });
  }

  /** A Stop hook that blocks only makes the model go on. */
  #takeHook(run: unknown, isOwn: boolean): void {
    const [event, status] = [stringAt(run, "eventName"), valueAt(run, "status")];
    if (status !== "blocked" && status !== "stopped") return;
    const reason = listAt(run, "entries").flatMap((entry) => stringAt(entry, "text") ?? []).join(" ");
    if (event === "preToolUse") this.noteDenied(`a tool call, by a hook: ${reason}`);
    else if (isOwn && event !== "stop" && (status === "stopped" || event === "userPromptSubmit")) {
      this.#hookObjection = maskedExcerpt(reason, 300) || "it gave no reason";
    }
  }

  /** The commands and subagents that are running, as a name for each id. */
  protected backgroundWork(): Map<string, string> {
    const work = new Map<string, string>();
    for (const [id, { item }] of this.openItems) {
      const [command, session] = [stringAt(item, "command"), stringAt(item, "processId")];
      if (command && session) work.set(id, `${maskedExcerpt(command, 200)} (session ${session})`);
    }
    for (const id of this.turns.keys()) if (id !== this.thread?.id) work.set(id, `subagent ${id}`);
    return work;
  }

  /** What the turns so far amount to. `isOneValue`: an answer replaces those before it, as it must to fit a schema. */
  protected reading(isOneValue: boolean): Reading {
    const { parts, hasOnlyCommentary } = this.#answer;
    const text = parts.slice(isOneValue ? -1 : 0).join("\n\n");
    const status = valueAt(this.lastTurn, "status");
    if (status === "failed") return readFailure(valueAt(this.lastTurn, "error"), text);
    if (this.#hookObjection !== undefined) {
      return { text, failure: "error", remark: `was stopped by one of its hooks: ${this.#hookObjection}` };
    }
    if (status !== "completed") return { text, failure: "error", remark: "was interrupted" };
    return { text, ...this.#unmetGoal ?? (hasOnlyCommentary && NO_FINAL_ANSWER) };
  }

  override takeStderr(stderr: string): void {
    if (this.wasStopped) this.countDenied("shell");
    for (const tool of loggedDenials(withoutEscapes(stderr))) this.noteDenied(tool);
  }
}
