// What may leave pi. Fields are picked by name, so that one which a later pi adds stays behind.

import { type Fields, fieldsOf, isFields, stringOf } from "../common/fields.ts";
import { clip } from "../common/text.ts";

/** In characters. Escaping can make each take six bytes, and a frame may have 16 MiB. */
const MESSAGE_LIMIT = 1_000_000;
const TOOL_LIMIT = 16_000;
const MAX_PARTS = 200;
/** The daemon ends a connection at a frame of over 200 levels, which would then be sent again and again. */
const ARGUMENT_LEVELS = 100;
const ROLES: readonly unknown[] = ["user", "assistant", "toolResult", "custom"];

export const FORWARDED_EVENTS = [
  "message_start",
  "message_update",
  "message_end",
  "tool_execution_start",
  "tool_execution_update",
  "tool_execution_end",
];

/** Only plain values, since anything may hang off an object. */
function pick(fields: Fields, ...names: string[]): Fields {
  return Object.fromEntries(names.flatMap((name): [string, unknown][] => {
    const value = fields[name];
    if (typeof value === "string") return [[name, clip(value, TOOL_LIMIT)]];
    return typeof value === "number" || typeof value === "boolean" ? [[name, value]] : [];
  }));
}

function withoutDepths(value: unknown, levels: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (levels === 0) return "…";
  if (Array.isArray(value)) return value.map((each) => withoutDepths(each, levels - 1));
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [name, withoutDepths(each, levels - 1)]),
  );
}

function trimArguments(value: unknown): Fields {
  const args = fieldsOf(withoutDepths(value, ARGUMENT_LEVELS));
  if (JSON.stringify(args).length <= TOOL_LIMIT) return args;
  const kept = Object.entries(args).slice(0, 8).map(([name, each]) => {
    const json = JSON.stringify(each) ?? "";
    return [
      clip(name, 100),
      json.length <= TOOL_LIMIT / 8 ? each : clip(stringOf(each) ?? json, TOOL_LIMIT / 8),
    ];
  });
  return Object.fromEntries(kept);
}

function trimContent(content: unknown, limit: number): Fields[] {
  const parts = Array.isArray(content) ? content.filter(isFields) : [{ type: "text", text: content ?? "" }];
  let room = limit;
  function fit(value: unknown, most = room): string {
    const text = clip(stringOf(value) ?? "", Math.min(most, room));
    room -= text.length;
    return text;
  }
  return parts.slice(0, MAX_PARTS).flatMap((part: Fields): Fields[] => {
    const { type } = part;
    if (type === "text") return [{ type, text: fit(part.text) }];
    if (type === "thinking") return [{ type, thinking: fit(part.thinking, TOOL_LIMIT) }];
    if (type !== "toolCall") return [];
    const args = room > 0 ? trimArguments(part.arguments) : {};
    room -= JSON.stringify(args).length;
    return [{ ...pick(part, "type", "id", "name"), arguments: args }];
  });
}

export function wordsOf({ content }: Fields): string {
  const parts = Array.isArray(content) ? content.filter(isFields) : [{ text: content }];
  return parts.flatMap(({ text }) => stringOf(text) ?? []).join("\n");
}

/** False for the system prompt, and for what another extension keeps off the screen. */
export function isSendable({ role, display }: Fields): boolean {
  return ROLES.includes(role) && display !== false;
}

export function trimMessage(value: unknown): Fields | undefined {
  const message = fieldsOf(value);
  if (!isSendable(message)) return undefined;
  return {
    ...pick(message, "role", "timestamp", "model", "stopReason", "errorMessage"),
    ...pick(message, "toolCallId", "toolName", "isError", "customType"),
    content: trimContent(message.content, message.role === "toolResult" ? TOOL_LIMIT : MESSAGE_LIMIT),
  };
}

export function trimEvent(event: Fields): Fields | undefined {
  if ("message" in event) {
    const message = trimMessage(event.message);
    return message && { type: event.type, message };
  }
  const output = (result: unknown): Fields => ({
    content: trimContent(fieldsOf(result).content, TOOL_LIMIT),
  });
  return {
    ...pick(event, "type", "toolCallId", "toolName", "isError", "durationMs"),
    ...("args" in event && { args: trimArguments(event.args) }),
    ...("partialResult" in event && { partialResult: output(event.partialResult) }),
    ...("result" in event && { result: output(event.result) }),
  };
}
