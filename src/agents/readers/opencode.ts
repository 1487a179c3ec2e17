import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { duration } from "../../base/text/times.ts";
import { addUsage, listedCost, sumOfKnown } from "../../base/usage.ts";
import { EventFormat } from "./event_format.ts";
import { CUT_OFF, failureKind } from "./reader.ts";

/** `opencode run` rejects each of its own prompts in the user's name. */
const REJECTED = "The user rejected permission";
const EDITING_TOOLS: readonly unknown[] = ["write", "edit", "multiedit"];

function errorWords(error: unknown): string {
  const words = stringAt(error, "data", "message") ?? stringAt(error, "name") ?? "";
  const wait = Number(stringAt(error, "data", "responseHeaders", "retry-after"));
  return wait > 0 ? `${words} (retry in ${duration(wait)})` : words;
}

/** `opencode run --format json`. It has no closing event: the last step is one that calls no tool. */
export class OpenCodeEvents extends EventFormat {
  #stepTexts: string[] = [];
  #stepHasTools = false;

  opens(event: JsonObject): boolean {
    return "sessionID" in event && "timestamp" in event;
  }

  take(event: JsonObject): void {
    this.conversationId ??= stringAt(event, "sessionID");
    if (event.type === "step_start") {
      this.carryOn();
      this.#stepTexts = [];
      this.#stepHasTools = false;
    }
    if (event.type === "tool_use") this.#takeTool(event.part);
    if (event.type === "step_finish") this.#finishStep(event.part);
    if (event.type === "error") {
      const reason = errorWords(event.error);
      const isSignIn = valueAt(event.error, "name") === "ProviderAuthError";
      this.end({
        text: [...this.#stepTexts, reason].join("\n\n"),
        failure: failureKind(reason, isSignIn ? 401 : valueAt(event.error, "data", "statusCode")),
      });
    }
    const text = event.type === "text" ? stringAt(event, "part", "text") : undefined;
    if (!text) return;
    this.#stepTexts.push(text);
    this.startParagraph();
    this.say(text);
  }

  /** OpenCode reports a tool only once it has ended. */
  #takeTool(part: unknown): void {
    const [id, tool, state] = [stringAt(part, "callID"), stringAt(part, "tool"), valueAt(part, "state")];
    const error = stringAt(state, "error");
    const edited = EDITING_TOOLS.includes(tool) ? stringAt(state, "input", "filePath") : undefined;
    const patched = tool === "apply_patch" ? listAt(state, "metadata", "files") : [];
    this.hasWorked = this.#stepHasTools = true;
    this.startTool(id, tool, valueAt(state, "input"), edited);
    const files = patched.map((file) => stringAt(file, "filePath"));
    this.endTool(id, valueAt(state, "status") === "completed", error ?? stringAt(state, "output"), files);
    if (error?.startsWith(REJECTED)) this.noteDenied(tool ?? "");
  }

  #finishStep(part: unknown): void {
    const tokens = (...keys: string[]): unknown => valueAt(part, "tokens", ...keys);
    this.usage = addUsage(this.usage, {
      inputTokens: sumOfKnown(tokens("input"), tokens("cache", "read"), tokens("cache", "write")),
      outputTokens: sumOfKnown(tokens("output"), tokens("reasoning")),
      cost: listedCost(valueAt(part, "cost")),
    });
    const reason = valueAt(part, "reason");
    if (this.#stepHasTools || reason === "tool-calls" || this.result?.failure) return;
    this.result = { text: this.#stepTexts.join("\n\n"), ...(reason === "length" && CUT_OFF) };
    this.isOver = reason === "stop";
  }
}
