import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { EventFormat } from "./event_format.ts";
import { EventStreamReader } from "./event_stream.ts";
import { type Found, JsonDocumentReader } from "./json_document.ts";
import { failedReading } from "./reader.ts";
import { tokenCounts } from "./token_counts.ts";

function interpret(object: JsonObject): Found | undefined {
  const result = isObject(object.result) ? object.result : object;
  const response = stringAt(result, "response");
  const usage = tokenCounts(result.usage);
  const trace = { sessionId: stringAt(result, "conversation_id"), usage };
  if (result.status === "ERROR") {
    const reason = stringAt(result, "error") ?? stringAt(result, "error", "message") ?? "";
    return { reading: failedReading(response, reason), trace };
  }
  if (response === undefined) return undefined;
  const wasDenied = listAt(result, "denied_actions").length > 0;
  return {
    reading: { text: response, remark: wasDenied ? "was denied a tool that needs approval" : undefined },
    trace,
  };
}

class AgyLiveText extends EventFormat {
  override readonly marker = '"event"';

  opens(event: JsonObject): boolean {
    return event.event === "init";
  }

  take({ step_update: step }: JsonObject): string {
    if (valueAt(step, "step_type") === "agent_response") return this.live(stringAt(step, "text_delta") ?? "");
    this.startParagraph();
    return "";
  }
}

/** Reads both the single object and the `result` event of a stream, which also has live text. */
export class AgyReader extends JsonDocumentReader {
  readonly #events = new AgyLiveText();
  readonly #stream = new EventStreamReader(this.#events);

  constructor() {
    super("agy result", interpret);
  }

  override push(piece: string): string {
    super.push(piece);
    const live = this.#stream.push(piece);
    return this.#events.hasWorked ? live : "";
  }

  override partial(): string {
    return this.#events.hasWorked ? this.#stream.partial() : super.partial();
  }
}
