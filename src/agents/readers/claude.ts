import { type JsonObject, listAt, stringAt, valueAt } from "../../text/json.ts";
import type { EventFormat } from "./event_stream.ts";
import { failureKind, type Reading } from "./reader.ts";

const EVENT_TYPES: readonly unknown[] = ["system", "stream_event", "assistant", "result", "rate_limit_event"];

/** Claude Code's `--output-format stream-json`. */
export class ClaudeEvents implements EventFormat {
  result?: Reading;
  #hasText = false;
  #startsNewBlock = false;
  #hasDeltas = false;
  #hasWorked = false;

  opens(event: JsonObject, isFirst: boolean): boolean {
    return isFirst ? EVENT_TYPES.includes(event.type) : event.type === "system" && event.subtype === "init";
  }

  take(event: JsonObject): string {
    // A subagent's events carry the id of the tool call that started it.
    if (event.parent_tool_use_id) return "";
    if (event.type === "result") this.result = this.#readResult(event);
    if (event.type === "stream_event") return this.#takeStreamEvent(event.event);
    // A message with `error` is Claude Code's own note of a failure, which the result repeats.
    if (event.type !== "assistant" || event.error) return "";
    this.#hasWorked = true;
    if (this.#hasDeltas) return "";
    this.#startsNewBlock = true;
    return this.#show(
      listAt(event, "message", "content").map((block) => stringAt(block, "text") ?? "").join(""),
    );
  }

  #takeStreamEvent(event: unknown): string {
    const type = valueAt(event, "type");
    // A background task can start another turn after a result.
    if (type === "message_start") this.result = undefined;
    if (type === "content_block_start") this.#startsNewBlock = this.#hasWorked = true;
    const text = stringAt(event, "delta", "text");
    if (text === undefined) return "";
    this.#hasDeltas = true;
    return this.#show(text);
  }

  #show(text: string): string {
    if (text === "") return "";
    const gap = this.#hasText && this.#startsNewBlock ? "\n\n" : "";
    this.#hasText = true;
    this.#startsNewBlock = false;
    return gap + text;
  }

  #readResult(event: JsonObject): Reading {
    const text = stringAt(event, "result") ??
      listAt(event, "errors").filter((e) => typeof e === "string").join("\n");
    // `subtype` says "success" even for a failed request.
    const subtype = stringAt(event, "subtype") ?? "success";
    if (event.is_error !== true && subtype === "success") return { text };
    return {
      text,
      failure: event.api_error_status === 429 ? "usage_limit" : failureKind(text),
      remark: subtype === "success" ? undefined : `ended with ${subtype}`,
      didNoWork: !this.#hasWorked,
    };
  }
}
