import { isObject, type JsonObject, parseJson } from "../base/text/json.ts";
import { Refusal } from "./refusal.ts";

const LARGEST_BODY_BYTES = 1024 * 1024;

export async function readBody(request: Request): Promise<JsonObject> {
  const decoder = new TextDecoder();
  let [text, size] = ["", 0];
  try {
    for await (const bytes of request.body ?? []) {
      if ((size += bytes.length) > LARGEST_BODY_BYTES) break;
      text += decoder.decode(bytes, { stream: true });
    }
  } catch {
    throw new Refusal(400, "The body broke off. Send it again.");
  }
  if (size > LARGEST_BODY_BYTES) throw new Refusal(413, "That is over 1 MiB. Send less.");
  const { value, problem = "is not a JSON object" } = parseJson(text);
  if (!isObject(value)) throw new Refusal(400, `The body ${problem}.`);
  return value;
}

export function requiredText(body: JsonObject, field: string): string {
  const text = body[field];
  if (typeof text !== "string" || text.trim() === "") throw new Refusal(400, `The ${field} is missing.`);
  return text;
}
