import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { addUsage, listedCost, sumOfKnown, type Usage } from "../../base/usage.ts";
import { EventFormat, textOfContent } from "./event_format.ts";
import { CUT_OFF, failedReading } from "./reader.ts";

const EDITING_TOOLS: readonly unknown[] = ["write", "edit"];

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

  opens(event: JsonObject): boolean {
    return event.type === "session" && "cwd" in event;
  }

  take(event: JsonObject): void {
    if (event.type === "session") this.conversationId = stringAt(event, "id");
    if (event.type === "turn_start") this.carryOn();
    if (event.type === "agent_settled") this.isOver = this.result !== undefined;
    if (event.type === "message_end" && valueAt(event, "message", "role") === "assistant") {
      this.#takeMessage(event.message);
    }
    const [id, tool] = [stringAt(event, "toolCallId"), stringAt(event, "toolName")];
    if (event.type === "tool_execution_start") {
      const file = EDITING_TOOLS.includes(tool) ? stringAt(event, "args", "path") : undefined;
      this.startTool(id, tool, event.args, file);
    }
    if (event.type === "tool_execution_end") {
      this.endTool(id, event.isError !== true, textOfContent(event.result));
    }
    const update = event.assistantMessageEvent;
    if (valueAt(update, "type") === "text_start") this.startParagraph();
    if (valueAt(update, "type") === "text_delta") this.say(stringAt(update, "delta"));
  }

  #takeMessage(message: unknown): void {
    this.usage = addUsage(this.usage, piUsage(valueAt(message, "usage")));
    const content = listAt(message, "content");
    this.hasWorked ||= content.length > 0;
    const text = content.flatMap((part) => stringAt(part, "text") ?? []).join("\n\n");
    const stop = valueAt(message, "stopReason");
    if (stop === "stop" || stop === "length") this.result = { text, ...(stop === "length" && CUT_OFF) };
    if (stop !== "error" && stop !== "aborted") return;
    const reason = stringAt(message, "errorMessage") ?? `The request ended as ${stop}.`;
    const status = Number(/^\d{3}\b/.exec(reason)?.[0]);
    this.result = failedReading(text, reason, status);
  }
}
