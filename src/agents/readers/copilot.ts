import { type JsonObject, listAt, objectsIn, stringAt, valueAt } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { addUsage, sumOfKnown } from "../../base/usage.ts";
import { EventFormat } from "./event_format.ts";
import { EventStreamReader } from "./event_stream.ts";
import {
  CUT_OFF,
  failedReading,
  FILTERED,
  LEFT_WORK,
  OUT_OF_TURNS,
  type Reading,
  type RecordReader,
} from "./reader.ts";

const EMPTY_ANSWER = "No response was returned";
const LIMITS: readonly unknown[] = ["quota", "rate_limit"];
const OUT_OF_CREDITS = { ...OUT_OF_TURNS, remark: "reached its limit on AI credits" } as const;

/** `copilot --output-format json`. A turn there is one request to the model, with the tools that it calls. */
class CopilotEvents extends EventFormat implements RecordReader {
  /** The text of each turn that called no tool. Background work that ends leads to another. */
  readonly #answers: string[] = [];
  /** What has been streamed and is in no message yet. A turn that stops at the cap never gets one. */
  #streamed = "";
  /** The start of an answer that the next turn continues. */
  #capped = "";
  #turnText = "";
  /** How much had been said when the turn began. */
  #turnStart = 0;
  #turnHasTools = false;
  #lastRequest?: string;
  #wasPrompted = false;
  #hasAttachments = false;
  #error?: unknown;
  #shortfall?: Omit<Reading, "text">;

  opens(event: JsonObject): boolean {
    return "timestamp" in event && /^(?:session|user|mcp)\.|^result$/.test(stringAt(event, "type") ?? "");
  }

  take(event: JsonObject): void {
    const { type, data } = event;
    if (this.#refusesImage(type, data)) return;
    if (type === "tool.execution_start") {
      this.hasWorked = true;
      this.startTool(stringAt(data, "toolCallId"), stringAt(data, "toolName"), valueAt(data, "arguments"));
    }
    if (type === "tool.execution_complete") this.#takeToolResult(data);
    if (event.agentId === undefined) {
      this.#takeTalk(type, data);
      this.#takeEnding(event);
    } else if (type === "assistant.message" && listAt(data, "toolRequests").length > 0) {
      // A subagent's last message is the result of a tool. Its earlier ones are nowhere else.
      const text = stringAt(data, "content");
      if (text) this.events.push({ kind: "notice", text });
    }
  }

  /** Copilot asks again without an image that its model has turned down. After a tool call, that may be the tool's. */
  #refusesImage(type: unknown, data: unknown): boolean {
    this.#hasAttachments ||= type === "user.message" && listAt(data, "attachments").length > 0;
    if (this.#hasAttachments && !this.hasWorked && valueAt(data, "warningType") === "image_error") {
      this.end({
        text: "",
        failure: "error",
        refusal: "its model has refused the image. Choose another with --model.",
      });
      this.isHopeless = true;
    }
    return this.result?.refusal !== undefined;
  }

  #takeToolResult(data: unknown): void {
    const isOk = valueAt(data, "success") === true && !valueAt(data, "shellExecution", "exitCode");
    const output = stringAt(data, "error", "message") ?? stringAt(data, "result", "content");
    const files = listAt(data, "fileEdits").map((edit) => stringAt(edit, "path"));
    const id = stringAt(data, "toolCallId");
    const tool = this.toolOf(id);
    this.endTool(id, isOk, output, files);
    if (valueAt(data, "error", "code") === "denied") this.noteDenied(tool);
  }

  #takeTalk(type: unknown, data: unknown): void {
    switch (type) {
      case "user.message":
        this.#wasPrompted = true;
        break;
      case "assistant.turn_retry":
        this.takeBack(this.#turnStart);
        this.#streamed = "";
        break;
      case "assistant.turn_start":
        this.carryOn();
        this.isWaitingForOwnWork = false;
        this.#turnStart = this.saidLength;
        this.#streamed = this.#turnText = "";
        this.#turnHasTools = false;
        if (this.#capped === "") this.startParagraph();
        break;
      case "assistant.message_delta":
        this.#streamed += stringAt(data, "deltaContent") ?? "";
        this.say(stringAt(data, "deltaContent"));
        break;
      case "assistant.message": {
        const text = stringAt(data, "content") ?? "";
        if (this.#streamed === "" && this.#turnText === "") this.say(text);
        this.#streamed = "";
        this.#turnText += text;
        this.#turnHasTools ||= listAt(data, "toolRequests").length > 0;
        this.#lastRequest = stringAt(data, "apiCallId");
        break;
      }
      case "assistant.turn_end":
        this.#endTurn();
        break;
      case "session.task_complete":
        if (valueAt(data, "success") === false) break;
        this.#answers.push(stringAt(data, "summary") ?? "");
        this.startParagraph();
        this.say(this.#answers.at(-1));
    }
  }

  #endTurn(): void {
    if (this.#streamed !== "") this.#capped += this.#streamed;
    else {
      if (!this.#turnHasTools) this.#answers.push(this.#capped + this.#turnText);
      this.#capped = "";
    }
  }

  #takeEnding({ type, data, ...event }: JsonObject): void {
    if (type === "session.error") this.#error = data;
    if (type === "session_limits_exhausted.requested") this.#shortfall = OUT_OF_CREDITS;
    if (type === "session.warning" && /background.*timeout/.test(stringAt(data, "warningType") ?? "")) {
      this.#shortfall = LEFT_WORK;
    }
    if (type === "session.autopilot_stopped" && valueAt(data, "reason") !== "task_complete") {
      this.#shortfall ??= OUT_OF_TURNS;
    }
    if (type === "abort") this.#shortfall ??= { failure: "error", remark: "was interrupted" };
    if (type === "session.warning" && valueAt(data, "warningType") === "policy_blocked") {
      const reason = maskedExcerpt(stringAt(data, "message") ?? "", 300);
      this.#shortfall = { failure: "error", remark: `was stopped by a hook: ${reason}` };
    }
    if (type === "assistant.idle" && this.#error === undefined) {
      // The result follows at once, unless work is left in the background.
      this.isWaitingForOwnWork = true;
      this.result = { ...LEFT_WORK, ...this.#reading(false) };
    }
    if (type !== "result") return;
    this.isWaitingForOwnWork = false;
    if (event.outcome === "blocked") this.noteDenied(stringAt(event.blocker, "reason") ?? "");
    this.conversationId = stringAt(event, "sessionId");
    this.end(this.#reading(event.exitCode !== 0));
  }

  #reading(hasFailed: boolean): Reading {
    const text = [...this.#answers, this.#capped].filter((answer) => answer.trim()).join("\n\n");
    if (this.#shortfall) return { text, ...this.#shortfall };
    if (!hasFailed) return { text, ...(this.#capped !== "" && CUT_OFF) };
    const reason = stringAt(this.#error, "message") ?? "";
    if (reason.startsWith(EMPTY_ANSWER)) return { text };
    const isLimit = LIMITS.includes(valueAt(this.#error, "errorType"));
    return failedReading(text, reason, isLimit ? 429 : valueAt(this.#error, "statusCode"));
  }

  /** Until it has taken the prompt, the end of its record is an earlier call's. */
  wantedRecord(_stderr: string, known: string | undefined): string | undefined {
    return this.#wasPrompted ? this.conversationId ?? known : undefined;
  }

  takeRecord(record: string): void {
    for (const { data } of objectsIn(record)) {
      this.conversationId ??= stringAt(data, "sessionId");
      const usage = valueAt(data, "usage");
      this.usage = addUsage(this.usage, {
        inputTokens: sumOfKnown(valueAt(usage, "inputTokens")),
        outputTokens: sumOfKnown(valueAt(usage, "outputTokens")),
      });
      const isLast = this.#lastRequest !== undefined && valueAt(usage, "apiCallId") === this.#lastRequest;
      if (!isLast || !this.result || this.result.failure) continue;
      if (valueAt(usage, "finishReason") === "length") this.result = { ...this.result, ...CUT_OFF };
      if (valueAt(usage, "contentFilterTriggered") === true) this.result = { ...this.result, ...FILTERED };
    }
  }
}

export class CopilotReader extends EventStreamReader {
  readonly record: RecordReader;

  constructor() {
    const events = new CopilotEvents();
    super(events);
    this.record = events;
  }
}
