// What may leave OpenCode. Fields are picked by name, so that one which a later OpenCode adds stays behind.

import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import { clip } from "../common/text.ts";

/** In characters. Escaping can make each take six bytes, and a frame may have 16 MiB. */
export const MESSAGE_LIMIT = 1_000_000;
const TOOL_LIMIT = 16_000;
const KEPT_ENTRIES = 2000;
const KEPT_LENGTH = 8_000_000;

export function toolEntry({ callID, tool, state }: Fields): Fields {
  const { status, input = {}, output, error, metadata } = fieldsOf(state);
  const json = JSON.stringify(
    input,
    (_, value) => typeof value === "string" ? clip(value, TOOL_LIMIT) : value,
  );
  const { files } = fieldsOf(metadata);
  return {
    type: "tool",
    id: callID,
    tool,
    status,
    input: clip(json, MESSAGE_LIMIT),
    output: clip(stringOf(error) ?? stringOf(output) ?? "", TOOL_LIMIT),
    files: Array.isArray(files) ? files.map((file) => stringOf(fieldsOf(file).filePath)) : undefined,
  };
}

/** An error's data also holds the provider's whole response, with its headers. */
export function trimError(error: unknown): Fields {
  const { name, data } = fieldsOf(error);
  const message = stringOf(fieldsOf(data).message);
  return { name, data: { message: message && clip(message, TOOL_LIMIT) } };
}

/** The newest of what has happened in a conversation. OpenCode's own history will not do, since /undo shortens it. */
export class Entries {
  /** How many there have been, which is the cursor of the last. */
  count = 0;
  readonly #kept: string[] = [];
  #length = 0;

  add(entry: Fields): void {
    const json = JSON.stringify(entry);
    this.count++;
    this.#kept.push(json);
    this.#length += json.length;
    this.#trim();
  }

  /** Puts earlier ones ahead. That moves every cursor, so none may have been sent. */
  prepend(earlier: Entries): void {
    if (this.count === this.#kept.length) {
      this.#kept.unshift(...earlier.#kept);
      this.#length += earlier.#length;
    }
    this.count += earlier.count;
    this.#trim();
  }

  #trim(): void {
    while (this.#kept.length > KEPT_ENTRIES || this.#length > KEPT_LENGTH) {
      this.#length -= this.#kept.shift()?.length ?? 0;
    }
  }

  /** The frames for those after `cursor`, as of now. */
  after(cursor: number): Fields[] {
    const forgotten = this.count - this.#kept.length;
    const start = Math.max(cursor, forgotten);
    const gap = { entry: { type: "gap", count: forgotten - cursor }, cursor: forgotten };
    const frames = this.#kept.slice(start - forgotten)
      .map((json, i) => ({ entry: JSON.parse(json), cursor: start + i + 1 }));
    return start > cursor ? [gap, ...frames] : frames;
  }
}
