import { type JsonObject, stringAt, valueAt } from "../../text/json.ts";
import { growth, sumOfKnown, type Usage } from "../usage.ts";
import { EventFormat } from "./event_format.ts";
import { failureKind } from "./reader.ts";

/** `codex exec --json`. Its `error` events and items are retries and warnings: only `turn.failed` is final. */
export class CodexEvents extends EventFormat {
  #lastMessage = "";

  /** `earlier` is what the resumed session had spent before this call, which Codex counts in. */
  constructor(readonly earlier: Usage) {
    super();
  }

  opens(event: JsonObject, isFirst: boolean): boolean {
    return isFirst
      ? /^(?:thread|turn|item)\./.test(stringAt(event, "type") ?? "")
      : event.type === "thread.started";
  }

  take(event: JsonObject): string {
    if (event.type === "thread.started") this.sessionId = stringAt(event, "thread_id");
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
      this.end({ text, failure: failureKind(text) });
    }
    const refusal = /unexpected status 401[^)]*/.exec(stringAt(event, "message") ?? "");
    if (event.type === "error" && refusal) this.noteRefusedSignIn(refusal[0]);

    const itemType = stringAt(event, "item", "type");
    if (itemType === undefined || itemType === "error") return "";
    this.hasWorked = true;
    if (!this.isOver) this.carryOn();
    if (event.type !== "item.completed" || itemType !== "agent_message") return "";
    this.#lastMessage = stringAt(event, "item", "text") ?? "";
    this.startParagraph();
    return this.live(this.#lastMessage);
  }

  /** Its stderr also repeats the prompt, so only the closing error line counts. */
  override failureOnStderr(stderr: string): string | undefined {
    return stderr.trimEnd().split("\n").slice(-3).findLast((line) => line.startsWith("ERROR: "))?.slice(7);
  }
}
