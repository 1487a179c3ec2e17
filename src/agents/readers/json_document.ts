import { isObject, type JsonObject, listAt, objectsIn, stringAt } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import type { Reading, Trace } from "./reader.ts";
import { TextReader } from "./text.ts";

export interface Found {
  readonly reading: Reading;
  readonly trace?: Trace;
}

/** Reads an object that holds the answer, and gives undefined for any other object. */
type Interpreter = (object: JsonObject) => Found | undefined;

/** The reply is in one JSON object, which may have log lines around it. They are never taken for it. */
export class JsonDocumentReader extends TextReader {
  constructor(readonly wanted: string, readonly interpret: Interpreter) {
    super();
  }

  #find(): Reading | undefined {
    for (const object of objectsIn(this.output.text)) {
      const found = this.interpret(object);
      if (!found) continue;
      this.trace = found.trace ?? this.trace;
      return found.reading;
    }
  }

  /** The answer comes in one go, so there is no text to give before it. */
  override push(piece: string): void {
    this.output.append(piece);
  }

  override get isPlainText(): boolean {
    return !this.isComplete();
  }

  override isComplete(): boolean {
    return this.#find() !== undefined;
  }

  override partial(): string {
    return this.#find()?.text ?? "";
  }

  override finish(): Reading {
    const sample = maskedExcerpt(this.output.text, 300);
    return this.#find() ?? { text: "", remark: sample && `printed no ${this.wanted}, only this: ${sample}` };
  }
}

/** The first text under `key`: an object's own before its children's. */
export function findText(value: unknown, key: string): string | undefined {
  const own = stringAt(value, key);
  if (own !== undefined) return own;
  for (const child of isObject(value) ? Object.values(value) : listAt(value)) {
    const found = findText(child, key);
    if (found !== undefined) return found;
  }
}

export function jsonKeyReader(key: string): JsonDocumentReader {
  return new JsonDocumentReader(`JSON with text under "${key}"`, (object) => {
    const text = findText(object, key);
    return text === undefined ? undefined : { reading: { text } };
  });
}
