// Attachments and a schema on their way into Claude Code, and what becomes of them there.

import { type JsonObject, listAt, parseJson, stringAt, valueAt } from "../../base/text/json.ts";
import { BoundedText, type Turn } from "./reader.ts";

/** The text comes last, since Claude Code looks for a slash command only in the last block. */
export function contentOf({ prompt, attachments }: Turn): string | JsonObject[] {
  const blocks = attachments.map(({ mediaType, base64 }) => ({
    type: mediaType.startsWith("image/") ? "image" : "document",
    source: { type: "base64", media_type: mediaType, data: base64 },
  }));
  return blocks.length === 0 ? prompt : [...blocks, { type: "text", text: prompt }];
}

/** Why the model will not see an attachment, if `event` shows that. Once it has worked, a removed file may be a tool's. */
export function droppedAttachment(event: JsonObject, hasWorked: boolean): string | undefined {
  const isNote = (block: unknown): boolean =>
    stringAt(block, "text")?.startsWith("[Image could not be processed") === true;
  if (event.isReplay === true && listAt(event, "message", "content").some(isNote)) {
    return "it cannot read the image. Save that again, as a PNG or JPEG.";
  }
  if (event.api_error !== "media_removed" || hasWorked) return undefined;
  return valueAt(event, "api_error_params", "media") === "document"
    ? "its model has refused the PDF, which may have a password or too many pages. Send a part of it, or its text."
    : "its model has refused the image. Save that again as a PNG or JPEG, or choose another model with --model.";
}

/** Claude Code makes the schema that of a tool's input, which the API takes only as a plain object. */
export function toolSchema({ $schema: _, ...schema }: JsonObject): JsonObject | undefined {
  const isPlain = ["anyOf", "oneOf", "allOf", "$ref"].every((keyword) => schema[keyword] === undefined);
  return schema.type === "object" && isPlain ? schema : undefined;
}

/** The model's input to that tool, as it wrote it. Claude Code's own copy has long numbers rounded. */
export class StructuredOutput {
  #last?: BoundedText;
  #isStreaming = false;

  takeStreamEvent(event: unknown): void {
    if (valueAt(event, "type") === "content_block_start") {
      this.#isStreaming = valueAt(event, "content_block", "name") === "StructuredOutput";
      if (this.#isStreaming) this.#last = new BoundedText();
    }
    if (this.#isStreaming) this.#last?.append(stringAt(event, "delta", "partial_json") ?? "");
  }

  /** The reply that a `result` stands for. Where Claude Code has given up, that is the last try, for hail to judge. */
  replyOf({ structured_output: value, subtype }: JsonObject): string | undefined {
    const written = this.#last?.text || undefined;
    if (value === undefined) return subtype === "error_max_structured_output_retries" ? written : undefined;
    const json = JSON.stringify(value);
    return written && JSON.stringify(parseJson(written).value) === json ? written : json;
  }
}
