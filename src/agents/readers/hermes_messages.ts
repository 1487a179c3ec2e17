import { type JsonObject, listAt, parseJson, parseObject, stringAt, valueAt } from "../../base/text/json.ts";
import { growth, listedCost, sumOfKnown, type Usage } from "../../base/usage.ts";
import { StoredMessages } from "./stored_messages.ts";

/** Hermes also says BLOCKED to a model that reads one file over and over. */
const DENIED = /^(?:BLOCKED(?!: You have)|Command denied)/;
const NO_APPROVAL: readonly unknown[] = ["pending_approval", "approval_required"];
/** Hermes has the model go on after such an answer, by default if it changed code and ran no check. */
const SENT_BACK = /^(?:verification_required|verify_hook_continue|kanban_terminal_required)$/;
const PROCESS_ENDED: readonly unknown[] = ["exited", "already_exited", "killed", "not_found"];

/** The rows of Hermes' state.db that its preset prints: those of `messages` from the prompt on, then the session's. */
export class HermesMessages extends StoredMessages {
  /** Why the model ended its last message. */
  finishReason?: string;
  /** The answers that it gave before the one that Hermes prints. */
  readonly earlierAnswers: string[] = [];
  #hasAsked = false;
  /** The input of each tool call that has no result yet. */
  readonly #inputs = new Map<string | undefined, JsonObject | undefined>();

  /** `earlier` is what the resumed conversation had spent before this call, which Hermes counts in. */
  constructor(private readonly earlier: Usage) {
    super();
  }

  takeAll(rows: readonly JsonObject[]): void {
    this.takeBackAnswer();
    for (const row of rows) this.take(row);
    this.noteLeftCommands();
    if (this.#hasAsked) {
      this.warning = "asked a question that nobody could see, and went on without an answer";
    }
  }

  take(row: JsonObject): void {
    const content = stringAt(row, "content") ?? "";
    if (row.role === "assistant") this.#takeMessage(row, content);
    else if (row.role === "tool") this.#takeResult(row, content);
    else if ("input_tokens" in row) this.#takeTotals(row);
  }

  #takeMessage(row: JsonObject, content: string): void {
    this.finishReason = stringAt(row, "finish_reason");
    if (SENT_BACK.test(this.finishReason ?? "")) this.earlierAnswers.push(content);
    if (content !== "(empty)" && !content.startsWith("⚠️ No reply: ")) this.sayMessage(content);
    for (const call of listAt(parseJson(stringAt(row, "tool_calls") ?? "").value)) {
      const [id, tool] = [stringAt(call, "id"), stringAt(call, "function", "name")];
      const input = parseObject(stringAt(call, "function", "arguments") ?? "");
      this.#inputs.set(id, input);
      this.#hasAsked ||= tool === "clarify";
      this.hasWorked = true;
      this.startTool(id, tool, input);
    }
  }

  #takeResult(row: JsonObject, content: string): void {
    const [id, result] = [stringAt(row, "tool_call_id"), parseObject(content)];
    const error = stringAt(result, "error");
    const isOk = !error && !result?.exit_code && result?.success !== false;
    const files = listAt(result, "files_modified").filter((file) => typeof file === "string");
    this.endTool(id, isOk, stringAt(result, "output") || error || content, files);
    if (DENIED.test(error ?? "") || NO_APPROVAL.includes(result?.status)) {
      this.noteDenied(stringAt(row, "tool_name") ?? "");
    }
    const input = this.#inputs.get(id);
    this.#inputs.delete(id);
    const process = input?.background === true && stringAt(result, "session_id");
    if (process) this.backgroundWork.set(process, input?.notify_on_complete === true);
    if (result?.status === "dispatched") {
      this.backgroundWork.set(stringAt(result, "delegation_id") ?? "", true);
    }
    if (PROCESS_ENDED.includes(result?.status)) {
      this.backgroundWork.delete(stringAt(input, "session_id") ?? "");
    }
  }

  #takeTotals(row: JsonObject): void {
    const input = sumOfKnown(row.input_tokens, row.cache_read_tokens, row.cache_write_tokens);
    // Hermes counts nothing for a request that failed or stopped at the cap.
    if (!input) return;
    this.usage = {
      inputTokens: growth(input, this.earlier.inputTokens),
      outputTokens: growth(sumOfKnown(row.output_tokens), this.earlier.outputTokens),
      cost: growth(listedCost(valueAt(row, "estimated_cost_usd")), this.earlier.cost),
    };
  }
}
