import { listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { type Found, JsonDocumentReader } from "./json_document.ts";
import { failureKind, type Reading, tokenCounts } from "./reader.ts";

function interpret(object: unknown): Found | undefined {
  const metadata = valueAt(object, "metadata");
  if (!Array.isArray(valueAt(object, "messages")) || metadata === undefined) return undefined;
  // A resumed conversation lists its earlier answers too, so only the very last message can be this one.
  const last = listAt(object, "messages").at(-1);
  const parts = valueAt(last, "role") === "assistant" ? listAt(last, "content") : [];
  const text = parts.flatMap((part) => valueAt(part, "type") === "text" ? stringAt(part, "text") ?? [] : [])
    .join("\n\n");
  const usage = tokenCounts(metadata);
  const failure = valueAt(metadata, "status") === "error" ? failureKind(text) : undefined;
  return { reading: { text, failure }, trace: { usage } };
}

/** `goose run --output-format json`, or plain text from a script that leaves that flag out. */
export class GooseReader extends JsonDocumentReader {
  constructor() {
    super("goose result", interpret);
  }

  override finish(): Reading {
    return this.isComplete() ? super.finish() : { text: this.output.text };
  }
}
