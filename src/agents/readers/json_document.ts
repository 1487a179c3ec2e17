import { excerpt } from "../../text/characters.ts";
import { isObject, type JsonObject, listAt, objectsIn, stringAt, valueAt } from "../../text/json.ts";
import type { Reading } from "./reader.ts";
import { TextReader } from "./text.ts";

/** The reading of an object that holds the answer, or undefined for any other object. */
type Interpreter = (object: JsonObject) => Reading | undefined;

/** The reply is in one JSON object, which may have log lines around it. They are never taken for it. */
export class JsonDocumentReader extends TextReader {
  constructor(readonly wanted: string, readonly interpret: Interpreter) {
    super();
  }

  #find(): Reading | undefined {
    for (const object of objectsIn(this.output.text)) {
      const reading = this.interpret(object);
      if (reading) return reading;
    }
  }

  override push(piece: string): string {
    super.push(piece);
    return "";
  }

  override isComplete(): boolean {
    return this.#find() !== undefined;
  }

  override partial(): string {
    return this.#find()?.text ?? "";
  }

  override finish(): Reading {
    const sample = excerpt(this.output.text, 300);
    return this.#find() ?? { text: "", remark: sample && `printed no ${this.wanted}, only this: ${sample}` };
  }
}

/** The first text under `key`: an object's own before its children's. */
function findText(value: unknown, key: string): string | undefined {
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
    return text === undefined ? undefined : { text };
  });
}

/** The visible text is filled in on failures too, so the status is looked at first. */
export function openClawReader(): JsonDocumentReader {
  return new JsonDocumentReader("OpenClaw result", (object) => {
    const result = valueAt(object, "result") ?? object;
    const payloads = listAt(result, "payloads");
    const payloadText = payloads.map((payload) => stringAt(payload, "text")).filter(Boolean).join("\n\n");
    const visible = findText(object, "finalAssistantVisibleText") ?? stringAt(object, "final");
    if (visible === undefined && valueAt(result, "payloads") === undefined && object.ok !== false) {
      return undefined;
    }

    const hasFailed = object.ok === false || (object.status ?? "ok") !== "ok" ||
      payloads.some((payload) => valueAt(payload, "isError") === true);
    if (!hasFailed) return { text: visible || payloadText };
    const reason = stringAt(object, "error", "message") ?? stringAt(result, "meta", "error", "message");
    const partial = object.status === "timeout" ? visible : undefined;
    return { text: [partial, reason ?? payloadText].filter(Boolean).join("\n\n"), failure: "error" };
  });
}

/** Reads both the single object and the `result` event of a stream. */
export function agyReader(): JsonDocumentReader {
  return new JsonDocumentReader("agy result", (object) => {
    const result = isObject(object.result) ? object.result : object;
    const response = stringAt(result, "response");
    if (result.status === "ERROR") {
      const reason = stringAt(result, "error") ?? stringAt(result, "error", "message");
      return { text: [response, reason].filter(Boolean).join("\n\n"), failure: "error" };
    }
    if (response === undefined) return undefined;
    const wasDenied = listAt(result, "denied_actions").length > 0;
    return { text: response, remark: wasDenied ? "was denied a tool that needs approval" : undefined };
  });
}
