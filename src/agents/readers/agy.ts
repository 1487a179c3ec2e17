import type { Event } from "../../base/event.ts";
import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { EventFormat } from "./event_format.ts";
import { EventStreamReader } from "./event_stream.ts";
import { type Found, JsonDocumentReader } from "./json_document.ts";
import { failedReading, tokenCounts } from "./reader.ts";

function interpret(object: JsonObject): Found | undefined {
  const result = isObject(object.result) ? object.result : object;
  const response = stringAt(result, "response");
  const usage = tokenCounts(result.usage);
  const trace = { conversationId: stringAt(result, "conversation_id"), usage };
  if (result.status === "ERROR") {
    const reason = stringAt(result, "error") ?? stringAt(result, "error", "message") ?? "";
    return { reading: failedReading(response, reason), trace };
  }
  if (response === undefined) return undefined;
  const remark = listAt(result, "denied_actions").length > 0
    ? "was denied a tool that needs approval"
    : undefined;
  return { reading: { text: response, remark }, trace };
}

class AgyLiveText extends EventFormat {
  override readonly marker = '"event"';

  opens(event: JsonObject): boolean {
    return event.event === "init";
  }

  take({ step_update: step }: JsonObject): void {
    if (valueAt(step, "step_type") === "agent_response") this.say(stringAt(step, "text_delta"));
    else this.startParagraph();
  }
}

/** Reads both the single object and the `result` event of a stream, which also has live text. */
export class AgyReader extends JsonDocumentReader {
  readonly #events = new AgyLiveText();
  readonly #stream = new EventStreamReader(this.#events);

  constructor() {
    super("agy result", interpret);
  }

  override push(piece: string): void {
    super.push(piece);
    this.#stream.push(piece);
    // Until the agent speaks, the stream has only log lines to give.
    if (!this.#events.hasWorked) this.#stream.takeEvents();
  }

  override takeEvents(): Event[] {
    return this.#stream.takeEvents();
  }

  override partial(): string {
    return this.#events.hasWorked ? this.#stream.partial() : super.partial();
  }
}
