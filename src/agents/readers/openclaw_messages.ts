import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { addUsage } from "../../base/usage.ts";
import { textOfContent } from "./event_format.ts";
import { piUsage } from "./pi.ts";
import { StoredMessages } from "./stored_messages.ts";

/** What OpenClaw answers in the model's place when that says nothing after a tool call. */
export const NO_SUMMARY = "The tool run finished, but no final summary was produced.";

const EDITING_TOOLS: readonly unknown[] = ["write", "edit"];
const DENIED = /\bexec denied|SYSTEM_RUN_DENIED/i;
const LEFT_RUNNING = /^Command still running \(session ([\w-]+)/;
const PROCESS_ENDED = /^Process (?!still running)/m;

/** The messages of the gateway's `chat.history` that belong to one run, and to those that its subagents' reports start. */
export class OpenClawMessages extends StoredMessages {
  /** The ids of the runs that a subagent's report has started. */
  readonly laterRuns = new Set<string>();
  /** The closing messages of those runs. `usage` is theirs too. */
  readonly laterAnswers: JsonObject[] = [];
  readonly #inputs = new Map<string | undefined, unknown>();
  #taken = 0;

  /** Takes the messages that are new since the last look. */
  takeHistory(messages: readonly unknown[], runId: string): void {
    const runOf = (message: unknown): string => stringAt(message, "__openclaw", "runId") ?? "";
    const numberOf = (message: unknown): number => Number(valueAt(message, "__openclaw", "seq"));
    const first = messages.findIndex((message) => runOf(message) === runId);
    if (this.#taken === 0 && first < 0) return;
    if (this.#taken === 0) this.takeBackAnswer();
    const fresh = messages.slice(Math.max(first, 0)).filter((message) => numberOf(message) > this.#taken);
    for (const message of fresh.filter(isObject)) {
      this.#taken = numberOf(message);
      const isLater = runOf(message).startsWith("announce:");
      if (isLater || runOf(message) === runId) this.take(message);
      if (!isLater) continue;
      this.laterRuns.add(runOf(message));
      this.usage = addUsage(this.usage, piUsage(message.usage));
      if ((message.stopReason ?? "toolUse") !== "toolUse") this.laterAnswers.push(message);
    }
    this.noteLeftCommands();
  }

  take(message: JsonObject): void {
    if (message.role === "toolResult") return this.#takeResult(message);
    if (message.role !== "assistant") return;
    const text = textOfContent(message);
    if (!text.startsWith(NO_SUMMARY)) this.sayMessage(text);
    for (const part of listAt(message, "content").filter((part) => valueAt(part, "type") === "toolCall")) {
      const [id, name, given] = [stringAt(part, "id"), stringAt(part, "name"), valueAt(part, "arguments")];
      // Most tools are behind this one.
      const inner = name === "tool_call" ? stringAt(given, "id") : undefined;
      const [tool, input] = inner ? [inner, valueAt(given, "args")] : [name, given];
      this.hasWorked = true;
      this.#inputs.set(id, input);
      this.startTool(id, tool, input, EDITING_TOOLS.includes(tool) ? stringAt(input, "path") : undefined);
    }
  }

  #takeResult(message: JsonObject): void {
    const [id, output] = [stringAt(message, "toolCallId"), textOfContent(message)];
    const [tool, input] = [this.toolOf(id), this.#inputs.get(id)];
    this.#inputs.delete(id);
    this.endTool(id, message.isError !== true, output);
    if (message.isError === true && DENIED.test(output.slice(0, 200))) this.noteDenied(tool);
    const started = tool === "exec" && LEFT_RUNNING.exec(output)?.[1];
    // Without being asked to, OpenClaw moves a command there after ten seconds.
    if (started) this.backgroundWork.set(started, valueAt(input, "background") !== true);
    const hasEnded = /^(?:kill|remove|clear)$/.test(stringAt(input, "action") ?? "") ||
      PROCESS_ENDED.test(output.slice(-200));
    if (tool === "process" && hasEnded) this.backgroundWork.delete(stringAt(input, "sessionId") ?? "");
  }
}
