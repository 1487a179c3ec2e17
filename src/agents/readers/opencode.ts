import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { duration } from "../../base/text/times.ts";
import { addUsage, listedCost, sumOfKnown } from "../../base/usage.ts";
import { EventFormat } from "./event_format.ts";
import {
  BROKE_OFF,
  CUT_OFF,
  failedReading,
  FILTERED,
  IN_A_LOOP,
  OUT_OF_TURNS,
  type Reading,
} from "./reader.ts";

/** `opencode run` rejects each of its own prompts in the user's name. A subagent's failure is quoted after a prefix. */
const DENIED =
  /^(?:Subagent failed \([^)]*\): )?The user (?:rejected permission|has specified a rule which prevents you)/;
/** A tool that its settings deny outright is hidden, so a call to it fails as if it were made up. */
const HIDDEN_TOOL = /Model tried to call unavailable tool '(bash|write|edit|read|webfetch|task)'/;
export const EDITING_TOOLS: readonly unknown[] = ["write", "edit", "multiedit"];

export const EARLY_STOPS = new Map<unknown, Omit<Reading, "text">>([
  ["length", CUT_OFF],
  ["content-filter", FILTERED],
]);

/** The name of the tool that was denied, if that is what the result of a call to `tool` says. */
export function toolDeniedByOpenCode(tool: string, isOk: boolean, output: string): string | undefined {
  if (/^invalid(?: tool)?$/i.test(tool)) return HIDDEN_TOOL.exec(output)?.[1];
  return !isOk && DENIED.test(output) ? tool : undefined;
}

export function errorWords(error: unknown): string {
  const words = stringAt(error, "data", "message") ?? stringAt(error, "name") ?? "";
  const wait = Number(stringAt(error, "data", "responseHeaders", "retry-after"));
  return wait > 0 ? `${words} (retry in ${duration(wait)})` : words;
}

/**
 * `opencode run --format json`. It has no closing event: the last step is one that calls no tool. When the context is
 * full, a step that looks just the same summarizes it, and OpenCode then prompts itself to go on. The events of the
 * preset's plugin may be missing, and come a little ahead of the others.
 */
export class OpenCodeEvents extends EventFormat {
  /** Time for the model to begin a summary after the last step. */
  override readonly lingerMs = 30_000;
  /** The texts of the steps that called no tool. */
  readonly #closingTexts: string[] = [];
  #stepTexts: string[] = [];
  #brokenText = "";
  #stepHasTools = false;
  #lastStepWasClosing = false;
  #awaitsSummary = false;
  #hasOverflowed = false;
  #isOutOfSteps = false;
  /** How much of each text has come ahead of the whole, by its id. */
  readonly #streamed = new Map<unknown, number>();

  opens(event: JsonObject): boolean {
    return "sessionID" in event && "timestamp" in event;
  }

  take(event: JsonObject): void {
    this.conversationId ??= stringAt(event, "sessionID");
    if (event.type === "step_start") {
      // The text of a step that never finished is that of a failed attempt.
      this.carryOn();
      this.#stepTexts = [];
      this.#stepHasTools = this.#lastStepWasClosing = false;
    }
    if (event.type === "tool_use") this.#takeTool(event.part);
    if (event.type === "step_finish") this.#finishStep(event.part);
    if (event.type === "error") this.#takeError(event.error);
    if (event.type === "text") this.#takeText(event.part);
    if (event.type === "text_delta") this.#sayMore(event.part, stringAt(event.part, "text") ?? "");
    if (event.type === "tool_start") this.#startCall(event.part);
    if (event.type === "subagent_tool") this.#endCall(event.part);
    if (event.type === "subagent_step") this.#spend(event.part);
    if (event.type === "last_step") this.#isOutOfSteps = true;
  }

  #sayMore(part: unknown, text: string): void {
    const id = valueAt(part, "id");
    if (!this.#streamed.has(id)) this.startParagraph();
    this.#streamed.set(id, (this.#streamed.get(id) ?? 0) + text.length);
    this.say(text);
  }

  #takeText(part: unknown): void {
    if (valueAt(part, "metadata", "compaction_continue")) {
      if (this.#lastStepWasClosing) this.#closingTexts.pop();
      this.#lastStepWasClosing = false;
      this.carryOn();
    }
    const text = stringAt(part, "text");
    if (!text || valueAt(part, "synthetic")) return;
    this.#stepTexts.push(text);
    this.#sayMore(part, text.slice(this.#streamed.get(valueAt(part, "id"))));
    this.#streamed.delete(valueAt(part, "id"));
  }

  #answer(): string {
    return [...this.#closingTexts, ...this.#stepTexts].filter(Boolean).join("\n\n");
  }

  #takeError(error: unknown): void {
    const [name, reason, text] = [valueAt(error, "name"), errorWords(error), this.#answer()];
    if (name === "ContentFilterError") return this.end({ text, ...FILTERED });
    // The one prompt that no tool raises is whether to repeat a call for the third time.
    if (DENIED.test(reason)) return this.end({ text, ...IN_A_LOOP });
    const status = name === "ProviderAuthError" ? 401 : valueAt(error, "data", "statusCode");
    this.end(failedReading(text, reason, status));
    if (name !== "ContextOverflowError") return;
    this.isOver = false;
    this.#awaitsSummary = this.#hasOverflowed = true;
  }

  #startCall(part: unknown): void {
    const [tool, input] = [stringAt(part, "tool"), valueAt(part, "state", "input")];
    const edited = EDITING_TOOLS.includes(tool) ? stringAt(input, "filePath") : undefined;
    this.hasWorked = true;
    this.startTool(stringAt(part, "callID"), tool, input, edited);
  }

  /** Returns the name of the tool that was denied, if one was. */
  #endCall(part: unknown): string | undefined {
    const [tool, state] = [stringAt(part, "tool") ?? "", valueAt(part, "state")];
    const output = stringAt(state, "error") ?? stringAt(state, "output") ?? "";
    const isOk = valueAt(state, "status") === "completed";
    const patched = tool === "apply_patch" ? listAt(state, "metadata", "files") : [];
    const files = patched.map((file) => stringAt(file, "filePath"));
    this.#startCall(part);
    this.endTool(stringAt(part, "callID"), isOk && tool !== "invalid", output, files);
    return toolDeniedByOpenCode(tool, isOk, output);
  }

  #takeTool(part: unknown): void {
    this.#stepHasTools = true;
    const denied = this.#endCall(part);
    if (denied !== undefined) this.noteDenied(denied);
  }

  #spend(step: unknown): void {
    const tokens = (...keys: string[]): unknown => valueAt(step, "tokens", ...keys);
    this.usage = addUsage(this.usage, {
      inputTokens: sumOfKnown(tokens("input"), tokens("cache", "read"), tokens("cache", "write")),
      outputTokens: sumOfKnown(tokens("output"), tokens("reasoning")),
      cost: listedCost(valueAt(step, "cost")),
    });
  }

  #finishStep(part: unknown): void {
    this.#spend(part);
    const [reason, text] = [valueAt(part, "reason"), this.#stepTexts.splice(0).join("\n\n")];
    const isSummary = this.#awaitsSummary;
    this.#awaitsSummary = false;
    if (isSummary || this.result?.failure) return;
    if (this.#stepHasTools || reason === "tool-calls") {
      // A rejected prompt ends the run, with exit 0.
      if (this.denied) this.result = { text: this.#answer() };
      return;
    }
    // After a stream that ends without a reason, the model sees its own start. It may go on from there, or repeat it.
    if (this.#brokenText && text.startsWith(this.#brokenText)) this.#closingTexts.pop();
    this.#brokenText = reason === "unknown" ? text : "";
    this.#closingTexts.push(text);
    this.#lastStepWasClosing = true;
    const early = reason === "stop"
      ? this.#isOutOfSteps && OUT_OF_TURNS
      : EARLY_STOPS.get(reason) ?? BROKE_OFF;
    // OpenCode exits 1 after an overflow, even one that it got over.
    this.result = { text: this.#answer(), ...early, ...(this.#hasOverflowed && { excusesExitCode: 1 }) };
    this.isOver = reason === "stop";
  }
}
