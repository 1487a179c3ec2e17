import { type JsonObject, stringAt, valueAt } from "../../base/text/json.ts";
import { addUsage, sumOfKnown } from "../../base/usage.ts";
import { EventFormat } from "./event_format.ts";
import { GeminiAnswer } from "./gemini_answer.ts";
import {
  CUT_OFF,
  failedReading,
  FILTERED,
  IN_A_LOOP,
  OUT_OF_TURNS,
  type Reading,
  tokenCounts,
} from "./reader.ts";

type Verdict = Omit<Reading, "text">;

/** 41 is Gemini CLI's own code for a missing sign-in. After a failed request, it exits with the HTTP status modulo 256. */
const EXIT_FAILURES: Record<number, Reading["failure"]> = {
  41: "signed_out",
  [401 % 256]: "signed_out",
  [429 % 256]: "usage_limit",
  ...Object.fromEntries([502, 503, 504, 529].map((status) => [status % 256, "overloaded"])),
};

/** With nobody to ask, Gemini CLI hides the tools that need approval, so a call to one fails as if it were made up. */
const HIDDEN_TOOL = /^(?:write_file|replace|run_shell_command|web_fetch|activate_skill|mcp_\S+)$/;
/** By a hook, or for want of somebody to ask. */
const REFUSED_CALL = /^Tool execution (?:blocked: |for ".*" requires user confirmation)/;
const REFUSED_SUBAGENT_CALL = /Blocked call: Unauthorized tool call: '([^'\n]+)'/g;
const BACKGROUNDED = /^(?:Command moved to background|Background process started)/;
/** The wrapper's command, which keeps each @ as text, counts only at the very start of the prompt. */
const DISPLACED_COMMAND = /^<hook_context>[^]*?<\/hook_context>\n\n\/hail-text\n/;
const DENIAL_TYPES: readonly unknown[] = ["policy_violation", "path_not_in_workspace"];
const EDITING_TOOLS: readonly unknown[] = ["write_file", "replace"];
const HOOK_OBJECTION = "Agent execution blocked: ";

const FINISH_REASONS = new Map<unknown, Verdict>([["length", CUT_OFF], ["content_filter", FILTERED]]);

const NEVER_ASKED: Reading = {
  text: "",
  failure: "error",
  remark: "never asked its model: the prompt is too long for it, or a hook stopped the run",
};

/** A sentence of the program's as the end of a remark. */
function clause(words: string): string {
  return words.trim().replace(/\.$/, "");
}

/**
 * Gemini CLI's `-o stream-json`, followed by the records that the preset's wrapper picks from its log. The result has no
 * text, and says `success` for most ways of stopping early.
 */
export class GeminiEvents extends EventFormat {
  /** Time to write the log out and pass it on. */
  override readonly lingerMs = 10_000;
  warning?: string;
  readonly #answer = new GeminiAnswer();
  #lastError = "";
  /** Why the run has stopped early, unless the model goes on. */
  #interruption?: Verdict;
  #resultEvent?: JsonObject;

  opens(event: JsonObject): boolean {
    return event.type === "init" && "session_id" in event;
  }

  take(event: JsonObject): void {
    if (event.type === "init") {
      this.conversationId = stringAt(event, "session_id");
      // Gemini CLI repeats the prompt next. At one that is too long, it exits before it has written all that out.
      this.result = NEVER_ASKED;
    } else if (this.result === NEVER_ASKED && !this.isOver) this.carryOn();
    if (event.type === "error") this.#takeError(stringAt(event, "message") ?? "", event);
    if (event.type === "tool_use") this.#takeToolUse(event);
    if (event.type === "tool_result") this.#takeToolResult(event);
    if (event.type === "log") this.#takeRecord(event.attributes);
    if (event.type === "result") {
      this.#resultEvent = event;
      this.usage = tokenCounts(event.stats);
    }
    if ((event.type === "result" || event.type === "log_end") && this.#resultEvent) {
      this.end(this.#read(this.#resultEvent));
    }
    if (event.role === "user" && DISPLACED_COMMAND.test(stringAt(event, "content") ?? "")) {
      this.warning =
        "has a SessionStart hook that adds context, so an @ in the prompt may have pulled in a file";
    }
    const text = event.type === "message" && event.role === "assistant" && stringAt(event, "content");
    if (!text) return;
    this.#interruption = undefined;
    this.#answer.add(text, stringAt(event, "timestamp"));
    this.say(text);
  }

  #takeError(words: string, event: JsonObject): void {
    this.#lastError = words;
    if (words.startsWith("Loop detected")) this.#interruption = IN_A_LOOP;
    if (words.startsWith("Maximum session turns")) this.#interruption = OUT_OF_TURNS;
    if (!words.startsWith(HOOK_OBJECTION)) return;
    // A hook that objects to the prompt ends the run. One that objects to the answer makes the model go on.
    this.#interruption = this.#stopped(`was stopped by a hook: ${words.slice(HOOK_OBJECTION.length)}`);
    this.#answer.closeTurn(stringAt(event, "timestamp"));
    this.startParagraph();
  }

  #stopped(remark: string): Verdict {
    return { failure: this.hasWorked ? "cut" : "error", remark: clause(remark) };
  }

  #takeToolUse(event: JsonObject): void {
    const tool = stringAt(event, "tool_name");
    const file = EDITING_TOOLS.includes(tool) ? stringAt(event, "parameters", "file_path") : undefined;
    this.startTool(stringAt(event, "tool_id"), tool, event.parameters, file);
    this.hasWorked = true;
    this.#interruption = undefined;
    this.#answer.dropNarration();
    this.startParagraph();
  }

  #takeToolResult(event: JsonObject): void {
    const [type, error] = [valueAt(event, "error", "type"), stringAt(event, "error", "message")];
    const id = stringAt(event, "tool_id");
    const tool = this.toolOf(id);
    this.endTool(id, event.status === "success", error ?? stringAt(event, "output"));
    const isHidden = type === "tool_not_registered" && HIDDEN_TOOL.test(tool);
    if (isHidden || DENIAL_TYPES.includes(type) || REFUSED_CALL.test(error ?? "")) this.noteDenied(tool);
    if (tool === "run_shell_command" && BACKGROUNDED.test(stringAt(event, "output") ?? "")) {
      this.warning =
        "ran a command in the background, and ends such a command when it exits. It may not have finished";
    }
    if (type !== "stop_execution") return;
    this.#interruption = this.#stopped(`was stopped by a hook: ${error?.replace(/^.*? by hook: /, "")}`);
  }

  #takeRecord(record: unknown): void {
    // A Gemini CLI that the agent starts inherits the log.
    if (valueAt(record, "session.id") !== this.conversationId) return;
    this.#answer.takeRecord(record);
    if (this.#resultEvent || valueAt(record, "event.name") !== "gemini_cli.api_response") return;
    this.usage = addUsage(this.usage, {
      inputTokens: sumOfKnown(valueAt(record, "input_token_count")),
      outputTokens: sumOfKnown(valueAt(record, "output_token_count")),
    });
  }

  #read(result: JsonObject): Reading {
    const { text, finishReason } = this.#answer;
    if (valueAt(result, "error", "type") === "FatalTurnLimitedError") return { text, ...OUT_OF_TURNS };
    const reason = stringAt(result, "error", "message");
    if (reason !== undefined) return failedReading(text, reason);
    const early = this.#interruption ?? FINISH_REASONS.get(finishReason);
    if (early) return { text, ...early };
    if (result.status !== "success") {
      return { text, ...this.#stopped(`got no whole answer from its model: ${this.#lastError}`) };
    }
    return this.hasWorked || this.usage.inputTokens !== 0 ? { text } : NEVER_ASKED;
  }

  override takeStderr(stderr: string): void {
    for (const [, tool = ""] of stderr.matchAll(REFUSED_SUBAGENT_CALL)) {
      if (HIDDEN_TOOL.test(tool)) this.noteDenied(tool);
    }
  }

  override failureOfExit(code: number): Reading["failure"] {
    return EXIT_FAILURES[code];
  }
}
