// Only the roles named here are ever kept, so the system prompt stays out even if an extension sends it.

import { type Event, TURN_STOPPED } from "../../../base/event.ts";
import { listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import { maskedExcerpt } from "../../../base/text/mask_secrets.ts";

/** The words of a message, without its thinking, images and tool calls. */
export function wordsOf(message: unknown): string {
  const parts = listAt(message, "content").filter((part) => valueAt(part, "type") === "text");
  return stringAt(message, "content") ?? parts.flatMap((part) => stringAt(part, "text") || []).join("\n");
}

function problemOf(message: unknown): string | undefined {
  const stop = stringAt(message, "stopReason");
  if (stop === "aborted") return TURN_STOPPED;
  if (stop === "length") return "The answer reached the model's limit on output.";
  if (stop !== "error") return undefined;
  return `The model failed: ${maskedExcerpt(stringAt(message, "errorMessage") ?? "it gave no reason", 500)}`;
}

/** A turn that the person stopped has not failed. */
export function hasFailed(message: unknown): boolean {
  return problemOf(message) !== undefined && stringAt(message, "stopReason") !== "aborted";
}

function assistantEvents(message: unknown): Event[] {
  const calls = listAt(message, "content").filter((part) => valueAt(part, "type") === "toolCall");
  const [text, problem] = [wordsOf(message), problemOf(message)];
  if (calls.length === 0 && !problem && valueAt(message, "stopReason") !== "toolUse") {
    return [{ kind: "ending", text, isOk: true }];
  }
  const events = calls.map((call): Event => ({
    kind: "tool_start",
    id: stringAt(call, "id") ?? "",
    tool: stringAt(call, "name") ?? "tool",
    text: JSON.stringify(valueAt(call, "arguments") ?? {}),
  }));
  if (text) events.unshift({ kind: "text", text });
  if (problem) events.push({ kind: "ending", text: problem, isOk: false });
  return events;
}

/** The events of a finished message, unmasked. */
export function eventsOf(message: unknown): Event[] {
  switch (stringAt(message, "role")) {
    case "user":
      return [{ kind: "prompt", text: wordsOf(message) || "(an image)" }];
    case "assistant":
      return assistantEvents(message);
    case "toolResult":
      return [{
        kind: "tool_end",
        id: stringAt(message, "toolCallId") ?? "",
        tool: stringAt(message, "toolName") ?? "tool",
        isOk: valueAt(message, "isError") !== true,
        text: wordsOf(message),
      }];
    case "custom":
      return valueAt(message, "display") === true ? [{ kind: "notice", text: wordsOf(message) }] : [];
    default:
      return [];
  }
}
