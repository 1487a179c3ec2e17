import type { Event } from "../../base/event.ts";
import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { growth, listedCost, type Usage } from "../../base/usage.ts";
import { textOfContent } from "./event_format.ts";
import { type Found, JsonDocumentReader } from "./json_document.ts";
import { failedReading, OUT_OF_TURNS, type Reading, tokenCounts } from "./reader.ts";
import { StoredMessages } from "./stored_messages.ts";

// What goose itself says in the model's place, with the status "completed" in some versions.
const PROVIDER_ERROR = "Ran into this error: ";
const TURN_LIMIT = "I've reached the maximum number of actions I can do without user input";
const EMPTY_ANSWER = "The model returned an empty response. Please resend";

const STATUS_OF_ERROR = new Map<unknown, number>([["authentication", 401], ["creditsExhausted", 429]]);

function partsOf(message: unknown, type: string): unknown[] {
  return listAt(message, "content").filter((part) => valueAt(part, "type") === type);
}

function textOf(message: unknown): string {
  const parts = valueAt(message, "role") === "assistant" ? partsOf(message, "text") : [];
  return parts.flatMap((part) => stringAt(part, "text") ?? []).join("\n\n");
}

/** A resumed conversation lists its earlier messages too. A tool's result is also the user's, but has no text. */
function messagesOfCall(object: JsonObject): readonly unknown[] {
  const messages = listAt(object, "messages");
  const isPrompt = (message: unknown): boolean =>
    valueAt(message, "role") === "user" && valueAt(message, "metadata", "userVisible") !== false &&
    partsOf(message, "text").length > 0;
  return messages.slice(messages.findLastIndex(isPrompt) + 1);
}

function readingOf(last: unknown, hasFailed: boolean): Reading {
  const [text, [error]] = [textOf(last), partsOf(last, "error")];
  const words = stringAt(error, "message") ?? text;
  if (words.startsWith(TURN_LIMIT)) return { text: "", ...OUT_OF_TURNS };
  if (words.startsWith(EMPTY_ANSWER)) return { text: "" };
  if (error) return failedReading(text, words, STATUS_OF_ERROR.get(valueAt(error, "kind")));
  return hasFailed || text.startsWith(PROVIDER_ERROR) ? failedReading("", text) : { text };
}

class GooseMessages extends StoredMessages {
  takeAll(messages: readonly unknown[]): void {
    if (!messages.some((message) => partsOf(message, "toolRequest").length > 0)) return;
    this.takeBackAnswer();
    for (const message of messages.filter(isObject)) this.take(message);
  }

  take(message: JsonObject): void {
    const { text, failure } = readingOf(message, false);
    if (!failure) this.sayMessage(text);
    for (const request of partsOf(message, "toolRequest")) {
      const call = valueAt(request, "toolCall", "value");
      this.startTool(stringAt(request, "id"), stringAt(call, "name"), valueAt(call, "arguments"));
    }
    for (const response of partsOf(message, "toolResponse")) {
      const [error, value] = ["error", "value"].map((key) => valueAt(response, "toolResult", key));
      // Earlier versions give the list of parts by itself.
      const output = textOfContent(Array.isArray(value) ? { content: value } : value);
      const isOk = error === undefined && valueAt(value, "isError") !== true;
      this.endTool(stringAt(response, "id"), isOk, typeof error === "string" ? error : output);
    }
  }
}

/** `goose run --output-format json`, or plain text from a script that leaves that flag out. */
export class GooseReader extends JsonDocumentReader {
  readonly #steps: GooseMessages;

  /** `earlier` is what the resumed conversation had spent before this call, which goose counts in. */
  constructor(earlier: Usage) {
    const steps = new GooseMessages();
    let hasSteps = false;
    super("goose result", (object): Found | undefined => {
      const { metadata } = object;
      if (!Array.isArray(object.messages) || metadata === undefined) return undefined;
      const messages = messagesOfCall(object);
      if (!hasSteps) steps.takeAll(messages);
      hasSteps = true;
      const total = tokenCounts(metadata);
      const usage = {
        inputTokens: growth(total.inputTokens, earlier.inputTokens),
        outputTokens: growth(total.outputTokens, earlier.outputTokens),
        cost: growth(listedCost(valueAt(metadata, "cost_usd")), earlier.cost),
      };
      return {
        reading: readingOf(messages.at(-1), valueAt(metadata, "status") === "error"),
        trace: { usage },
      };
    });
    this.#steps = steps;
  }

  override takeEvents(): Event[] {
    return this.#steps.events.splice(0);
  }

  override partial(): string {
    const answer = super.partial();
    return this.#steps.said || answer;
  }

  override finish(): Reading {
    return this.isComplete() ? super.finish() : { text: this.output.text };
  }
}
