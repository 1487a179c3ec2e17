import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { growth, sumOfKnown, type Usage } from "../../base/usage.ts";
import { EventFormat, textOfContent } from "./event_format.ts";
import { failureKind, type Reading } from "./reader.ts";

const EVENT_TYPES: readonly unknown[] = ["system", "stream_event", "assistant", "result", "rate_limit_event"];
const EDITING_TOOLS: readonly unknown[] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];

function readResult(event: JsonObject, said: string): Reading {
  const text = stringAt(event, "result") ??
    listAt(event, "errors").filter((e) => typeof e === "string").join("\n");
  // `subtype` says "success" even for a failed request.
  const subtype = stringAt(event, "subtype") ?? "success";
  // Claude Code's own words name the amount, which an agent that asks is not told.
  if (subtype === "error_max_budget_usd") {
    return { text: said || "(no answer yet)", failure: "error", remark: "stopped at its budget" };
  }
  // `subtype` is "success" too for a built-in slash command that was refused its shell, and never reached the model.
  if (text.startsWith("Shell command permission check failed for pattern")) {
    const remark =
      "may not run the shell command in that slash command. It needs --mode action, and perhaps --permissions full";
    return { text, failure: "error", remark };
  }
  if (event.is_error !== true && subtype === "success") return { text };
  const remark = subtype === "success" ? undefined : `ended with ${subtype}`;
  return { text, failure: failureKind(text, event.api_error_status), remark };
}

function readUsage({ usage, modelUsage, total_cost_usd }: JsonObject, earlier: Usage): Usage {
  const inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
  const outputTokens = sumOfKnown(valueAt(usage, "output_tokens"));
  // The cost covers what `modelUsage` does: the whole conversation or, in older releases, this call.
  const models = isObject(modelUsage) ? Object.values(modelUsage) : [];
  const covered = sumOfKnown(...models.slice(0, 100).map((model) => valueAt(model, "outputTokens")));
  const isForConversation = covered === undefined ||
    covered >= (earlier.outputTokens ?? 0) + (outputTokens ?? 0);
  return {
    inputTokens: sumOfKnown(...inputs.map((key) => valueAt(usage, key))),
    outputTokens,
    cost: growth(sumOfKnown(total_cost_usd), isForConversation ? earlier.cost : 0),
  };
}

/** Claude Code's `--output-format stream-json`. */
export class ClaudeEvents extends EventFormat {
  #hasDeltas = false;
  /** The text of its last message that had any. */
  #said = "";

  /** `earlier` is what the resumed conversation had spent before this call. */
  constructor(readonly earlier: Usage) {
    super();
  }

  opens(event: JsonObject, isFirst: boolean): boolean {
    return isFirst ? EVENT_TYPES.includes(event.type) : event.type === "system" && event.subtype === "init";
  }

  take(event: JsonObject): void {
    // A subagent's events carry the id of the tool call that started it. Of those, only its tools count.
    if (!event.parent_tool_use_id) this.#takeOwnEvent(event);
    for (const block of listAt(event, "message", "content")) this.#takeToolBlock(block);
  }

  #takeOwnEvent(event: JsonObject): void {
    this.conversationId = stringAt(event, "session_id") ?? this.conversationId;
    if (event.subtype === "api_retry" && event.error_status === 401) {
      this.noteRefusedSignIn("Failed to authenticate: the API answers 401.");
    }
    if (event.type === "result") {
      this.end(readResult(event, this.#said));
      this.usage = readUsage(event, this.earlier);
      for (const denial of listAt(event, "permission_denials")) {
        this.noteDenied(stringAt(denial, "tool_name") ?? "");
      }
    }
    if (event.type === "stream_event") return this.#takeStreamEvent(event.event);
    // A message with `error` is Claude Code's own note of a failure, which the result repeats.
    if (event.type !== "assistant" || event.error) return;
    this.hasWorked = true;
    const text = listAt(event, "message", "content").map((block) => stringAt(block, "text") ?? "").join("");
    this.#said = text || this.#said;
    if (this.#hasDeltas) return;
    this.startParagraph();
    this.say(text);
  }

  #takeToolBlock(block: unknown): void {
    const [type, tool, input] = [stringAt(block, "type"), stringAt(block, "name"), valueAt(block, "input")];
    if (type === "tool_use") {
      const path = stringAt(input, "file_path") ?? stringAt(input, "notebook_path");
      this.startTool(stringAt(block, "id"), tool, input, EDITING_TOOLS.includes(tool) ? path : undefined);
    }
    if (type === "tool_result") {
      this.endTool(stringAt(block, "tool_use_id"), valueAt(block, "is_error") !== true, textOfContent(block));
    }
  }

  #takeStreamEvent(event: unknown): void {
    const type = valueAt(event, "type");
    // A background task can start another turn after a result.
    if (type === "message_start") this.carryOn();
    if (type === "content_block_start") {
      this.hasWorked = true;
      this.startParagraph();
    }
    const text = stringAt(event, "delta", "text");
    if (text === undefined) return;
    this.#hasDeltas = true;
    this.say(text);
  }
}
