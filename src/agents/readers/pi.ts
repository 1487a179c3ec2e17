import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { addUsage, listedCost, sumOfKnown, type Usage } from "../../base/usage.ts";
import { EventFormat, textOfContent } from "./event_format.ts";
import { CUT_OFF, failedReading, FILTERED } from "./reader.ts";

const EDITING_TOOLS: readonly unknown[] = ["write", "edit"];
/** One of pi's own tools, which its flags or settings have turned off. */
const HIDDEN_TOOL = /^Tool (?:read|bash|edit|write) not found$/;
/** pi's own reasons not to run a tool. Any other is that of an extension which has blocked it. */
const MISTAKEN_CALL =
  /^(?:Validation failed|Invalid arguments|Operation aborted|Tool \S+ not found|Tool call .* was not executed)/;
const FAILED_COMMAND = /^Extension error \(command:.*/m;

/** Usage as pi writes it, and OpenClaw too. */
export function piUsage(usage: unknown): Usage {
  return {
    inputTokens: sumOfKnown(...["input", "cacheRead", "cacheWrite"].map((key) => valueAt(usage, key))),
    outputTokens: sumOfKnown(valueAt(usage, "output")),
    cost: listedCost(valueAt(usage, "cost", "total")),
  };
}

/** `pi --mode json`, which exits 0 even when the model's last message is an error. */
export class PiEvents extends EventFormat {
  /** These two events repeat a whole turn or run, with every file and image that it read. */
  override readonly skippable = /^\{"type":"(?:agent_end|turn_end)"/;
  /** The texts of the messages that called no tool. After each, an extension may make the model go on. */
  readonly #closingTexts: string[] = [];
  #lastStop: unknown;
  #hasStreamed = false;
  #hasRun = false;
  /** Whether this pi times what it runs, so that a tool without a duration did not run. */
  #givesDurations = false;
  /** By the messages that have ended. */
  #spent: Usage = {};

  opens(event: JsonObject): boolean {
    return event.type === "session" && "cwd" in event;
  }

  take(event: JsonObject): void {
    if (event.type === "session") {
      this.conversationId = stringAt(event, "id");
      // An extension may deal with the prompt by itself, and then no run follows.
      this.result = { text: "" };
    }
    if (event.type === "agent_start" || event.type === "turn_start") {
      this.#hasRun = true;
      this.carryOn();
    }
    if (event.type === "agent_settled") this.#settle(event);
    if (event.type === "message_update") this.#takeUpdate(event);
    if (event.type === "message_end") this.#takeMessage(event.message);
    if (event.type === "compaction_end") {
      this.#spend(valueAt(event, "result", "usage"));
      // pi takes the cut answer back, and asks again with more room.
      if (event.willRetry && this.#lastStop === "length") this.#closingTexts.pop();
    }
    const [id, tool] = [stringAt(event, "toolCallId"), stringAt(event, "toolName")];
    if (event.type === "tool_execution_start") {
      const file = EDITING_TOOLS.includes(tool) ? stringAt(event, "args", "path") : undefined;
      this.startTool(id, tool, event.args, file);
    }
    if (event.type === "tool_execution_end") {
      const output = textOfContent(event.result);
      this.endTool(id, event.isError !== true, output);
      const isBlocked = this.#givesDurations && !("durationMs" in event) && !MISTAKEN_CALL.test(output);
      if (event.isError && (isBlocked || HIDDEN_TOOL.test(output))) this.noteDenied(tool ?? "");
    }
  }

  #answer(...more: string[]): string {
    return [...this.#closingTexts, ...more].filter(Boolean).join("\n\n");
  }

  #settle({ aborted }: JsonObject): void {
    // Without a result, a tool has ended the run before the model did.
    if (!aborted) return this.end(this.result ?? { text: this.#answer() });
    this.end({ text: "", failure: "cut", remark: "was stopped by an extension" });
  }

  #spend(usage: unknown): void {
    if (usage) this.usage = this.#spent = addUsage(this.#spent, piUsage(usage));
  }

  #takeUpdate(event: JsonObject): void {
    const update = event.assistantMessageEvent;
    const type = stringAt(update, "type") ?? "";
    if (type === "text_start") this.startParagraph();
    if (type === "text_delta") {
      this.#hasStreamed = true;
      this.say(stringAt(update, "delta"));
    }
    // Some providers count the input before they answer. Not with each delta, since each change of usage is an event.
    if (type.endsWith("_start") && valueAt(event, "usage", "totalTokens")) {
      this.usage = addUsage(this.#spent, piUsage(event.usage));
    }
  }

  #takeMessage(message: unknown): void {
    // A tool's result has usage if the tool asked a model, as a subagent does.
    this.#spend(valueAt(message, "usage"));
    if (valueAt(message, "role") !== "assistant") return;
    this.#givesDurations ||= valueAt(message, "durationMs") !== undefined;
    const content = listAt(message, "content");
    this.hasWorked ||= content.length > 0;
    const text = content.flatMap((part) => stringAt(part, "text") ?? []).join("\n\n");
    if (!this.#hasStreamed) {
      this.startParagraph();
      this.say(text);
    }
    this.#hasStreamed = false;
    const stop = valueAt(message, "stopReason");
    const callsTool = content.some((part) => valueAt(part, "type") === "toolCall");
    this.#lastStop = callsTool ? "toolUse" : stop;
    if (this.#lastStop === "stop" || this.#lastStop === "length") {
      this.#closingTexts.push(text);
      this.result = { text: this.#answer(), ...(stop === "length" && CUT_OFF) };
    }
    if (stop !== "error" && stop !== "aborted" && stop !== "deferred") return;
    const reason = stringAt(message, "errorMessage") ?? `The request ended as ${stop}.`;
    this.result = reason.endsWith("content_filter")
      ? { text: this.#answer(text), ...FILTERED }
      : failedReading(this.#answer(text), reason, Number(/^\d{3}\b/.exec(reason)?.[0]));
  }

  override takeStderr(stderr: string): void {
    const failure = this.#hasRun ? undefined : FAILED_COMMAND.exec(stderr)?.[0];
    if (failure) this.result = { text: failure, failure: "error" };
  }
}
