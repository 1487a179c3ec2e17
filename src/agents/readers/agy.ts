import type { Event } from "../../base/event.ts";
import { isObject, type JsonObject, listAt, orAbsent, stringAt, valueAt } from "../../base/text/json.ts";
import { EventFormat, toolLabel } from "./event_format.ts";
import { EventStreamReader } from "./event_stream.ts";
import { type Found, JsonDocumentReader } from "./json_document.ts";
import { type Exit, failedReading, type Reading, tokenCounts } from "./reader.ts";

const MAX_DENIED = 10;
/** The only sign, beside the status SUCCESS, that a turn met the limit that 1.1.28 to 1.2.5 set at five minutes. */
const PRINT_TIMEOUT = /^\[agy\] print timeout after (\w{1,20}) with turn in progress/m;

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
  const names = listAt(result, "denied_actions").slice(0, MAX_DENIED)
    .map((action) => toolLabel(stringAt(action, "display_name") ?? stringAt(action, "action") ?? ""));
  const remark = names.length > 0 ? "was denied a tool that needs approval" : undefined;
  return { reading: { text: response, remark }, trace: { ...trace, denied: orAbsent([...new Set(names)]) } };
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

  override finish(exit?: Exit): Reading {
    const reading = super.finish();
    const limit = PRINT_TIMEOUT.exec(exit?.stderr ?? "")?.[1];
    if (!limit || reading.failure) return reading;
    return { ...reading, failure: "cut", remark: `was stopped by its own --print-timeout after ${limit}` };
  }

  override takeEvents(): Event[] {
    return this.#stream.takeEvents();
  }

  override partial(): string {
    return this.#events.hasWorked ? this.#stream.partial() : super.partial();
  }
}
