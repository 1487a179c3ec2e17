import { type JsonObject, stringAt } from "../../text/json.ts";
import type { EventFormat } from "./event_stream.ts";
import { failureKind, type Reading } from "./reader.ts";

/** `codex exec --json`. Its `error` events and items are retries and warnings: only `turn.failed` is final. */
export class CodexEvents implements EventFormat {
  result?: Reading;
  #lastMessage = "";
  #hasWorked = false;

  opens(event: JsonObject, isFirst: boolean): boolean {
    return isFirst
      ? /^(?:thread|turn|item)\./.test(stringAt(event, "type") ?? "")
      : event.type === "thread.started";
  }

  take(event: JsonObject): string {
    if (event.type === "turn.completed") this.result = { text: this.#lastMessage };
    if (event.type === "turn.failed") {
      const text = stringAt(event, "error", "message") ?? "";
      this.result = { text, failure: failureKind(text), didNoWork: !this.#hasWorked };
    }
    const itemType = stringAt(event, "item", "type");
    if (itemType !== undefined && itemType !== "error") this.#hasWorked = true;
    if (event.type !== "item.completed" || itemType !== "agent_message") return "";
    const gap = this.#lastMessage === "" ? "" : "\n\n";
    this.#lastMessage = stringAt(event, "item", "text") ?? "";
    return gap + this.#lastMessage;
  }

  /** Its stderr also repeats the prompt, so only the closing error line counts. */
  failureOnStderr(stderr: string): string | undefined {
    return stderr.trimEnd().split("\n").slice(-3).findLast((line) => line.startsWith("ERROR: "))?.slice(7);
  }
}
