import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { growth, sumOfKnown, type Usage } from "../../base/usage.ts";
import { readFailure } from "./codex_items.ts";
import { EventFormat, textOfContent } from "./event_format.ts";

/** A failed item does not say why it failed. The log does, in words that depend on the approval policy. */
const LOGGED_DENIALS = {
  apply_patch: /^\S+ ERROR codex_.*(?:file change approval is not supported|error=patch rejected)/m,
  shell: /^\S+ ERROR codex_.*(?:Rejected\(\\?"(?:approval re|`.*` rejected)|error=approval policy is Never)/m,
};

/** The tools that Codex's log says were denied. */
export function loggedDenials(stderr: string): string[] {
  return Object.entries(LOGGED_DENIALS).flatMap(([tool, words]) => words.test(stderr) ? tool : []);
}

/** The sandbox leaves no mark of its own on a command that it stops. */
function hitSandbox(item: unknown): boolean {
  return valueAt(item, "status") === "failed" &&
    (stringAt(item, "aggregated_output") ?? "").includes("Read-only file system");
}

/** The tool that an item stands for, under the name that Codex gives its model, and the tool's input. */
function toolOf(item: unknown): [tool: string, input: unknown] | undefined {
  switch (valueAt(item, "type")) {
    case "command_execution":
      return ["shell", { command: valueAt(item, "command") }];
    case "file_change":
      return ["apply_patch", { changes: valueAt(item, "changes") }];
    case "mcp_tool_call":
      return [`mcp__${stringAt(item, "server")}__${stringAt(item, "tool")}`, valueAt(item, "arguments")];
    case "web_search":
      return ["web_search", { query: valueAt(item, "query") }];
  }
}

/** `codex exec --json`. Its `error` events and items are retries and warnings: only `turn.failed` is final. */
export class CodexEvents extends EventFormat {
  #lastMessage = "";

  /** `earlier` is what the resumed conversation had spent before this call, which Codex counts in. */
  constructor(readonly earlier: Usage) {
    super();
  }

  opens(event: JsonObject, isFirst: boolean): boolean {
    return isFirst
      ? /^(?:thread|turn|item)\./.test(stringAt(event, "type") ?? "")
      : event.type === "thread.started";
  }

  take(event: JsonObject): void {
    if (event.type === "thread.started") this.conversationId = stringAt(event, "thread_id");
    if (event.type === "turn.completed") {
      this.end({ text: this.#lastMessage });
      const total = (key: string): number | undefined => sumOfKnown(valueAt(event, "usage", key));
      this.usage = {
        inputTokens: growth(total("input_tokens"), this.earlier.inputTokens),
        outputTokens: growth(total("output_tokens"), this.earlier.outputTokens),
      };
    }
    if (event.type === "turn.failed") {
      const text = stringAt(event, "error", "message") ?? "";
      this.end(readFailure({ message: text }, this.#lastMessage));
    }
    const refusal = /unexpected status 401[^)]*/.exec(stringAt(event, "message") ?? "");
    if (event.type === "error" && refusal) this.noteRefusedSignIn(refusal[0]);

    const itemType = stringAt(event, "item", "type");
    if (itemType === undefined || itemType === "error") return;
    this.hasWorked = true;
    if (!this.isOver) this.carryOn();
    if (itemType === "command_execution" && hitSandbox(event.item)) this.noteDenied("shell");
    this.#takeTool(event.item, event.type === "item.completed");
    if (event.type !== "item.completed" || itemType !== "agent_message") return;
    this.#lastMessage = stringAt(event, "item", "text") ?? "";
    this.startParagraph();
    this.say(this.#lastMessage);
  }

  /** Some items are reported only once they are complete. */
  #takeTool(item: unknown, isComplete: boolean): void {
    const [id, tool] = [stringAt(item, "id"), toolOf(item)];
    if (!tool) return;
    this.startTool(id, ...tool);
    if (!isComplete) return;
    const output = stringAt(item, "aggregated_output") ?? stringAt(item, "error", "message") ??
      textOfContent(valueAt(item, "result"));
    const files = listAt(item, "changes").map((change) => stringAt(change, "path"));
    this.endTool(id, (valueAt(item, "status") ?? "completed") === "completed", output, files);
  }

  override takeStderr(stderr: string): void {
    for (const tool of loggedDenials(stderr)) this.noteDenied(tool);
  }

  /** Codex's stderr also repeats the prompt, so only the closing error line counts. */
  override failureOnStderr(stderr: string): string | undefined {
    return stderr.trimEnd().split("\n").slice(-3).findLast((line) => line.startsWith("ERROR: "))?.slice(7);
  }
}
