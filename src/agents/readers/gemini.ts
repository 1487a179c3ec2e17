import { type JsonObject, stringAt } from "../../base/text/json.ts";
import { EventFormat } from "./event_format.ts";
import { failedReading, type Reading, tokenCounts } from "./reader.ts";

/** 41 is Gemini CLI's own code for a missing sign-in. After a failed request, it exits with the HTTP status modulo 256. */
const EXIT_FAILURES: Record<number, Reading["failure"]> = {
  41: "signed_out",
  [401 % 256]: "signed_out",
  [429 % 256]: "usage_limit",
};

/** With nobody to ask, Gemini CLI hides the tools that need approval, so a call to one fails as if it were made up. */
const HIDDEN_TOOL = /^Tool "(write_file|replace|run_shell_command|web_fetch)" not found/;
const EDITING_TOOLS: readonly unknown[] = ["write_file", "replace"];

/** Gemini CLI's `-o stream-json`. The result has no text: the answer is what came after the last tool call. */
export class GeminiEvents extends EventFormat {
  #answer = "";
  #lastError = "";

  opens(event: JsonObject): boolean {
    return event.type === "init" && "session_id" in event;
  }

  take(event: JsonObject): void {
    if (event.type === "init") this.conversationId = stringAt(event, "session_id");
    if (event.type === "error") this.#lastError = stringAt(event, "message") ?? "";
    if (event.type === "result") this.#takeResult(event);
    if (event.type === "tool_use") this.#takeToolUse(event);
    if (event.type === "tool_result") this.#takeToolResult(event);
    if (event.type !== "message" || event.role !== "assistant") return;
    const text = stringAt(event, "content") ?? "";
    this.#answer += text;
    this.say(text);
  }

  #takeToolUse(event: JsonObject): void {
    const tool = stringAt(event, "tool_name");
    const file = EDITING_TOOLS.includes(tool) ? stringAt(event, "parameters", "file_path") : undefined;
    this.startTool(stringAt(event, "tool_id"), tool, event.parameters, file);
    this.hasWorked = true;
    this.#answer = "";
    this.startParagraph();
  }

  #takeToolResult(event: JsonObject): void {
    const error = stringAt(event, "error", "message");
    this.endTool(stringAt(event, "tool_id"), event.status === "success", error ?? stringAt(event, "output"));
    const hidden = HIDDEN_TOOL.exec(error ?? "");
    if (hidden) this.noteDenied(hidden[1]!);
  }

  #takeResult(event: JsonObject): void {
    this.usage = tokenCounts(event.stats);
    if (event.status === "success") return this.end({ text: this.#answer });
    const reason = stringAt(event, "error", "message") ?? this.#lastError;
    this.end(failedReading(this.#answer, reason));
  }

  override failureOfExit(code: number): Reading["failure"] {
    return EXIT_FAILURES[code];
  }
}
