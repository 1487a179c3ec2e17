// Codex hands a schema to the API in strict mode, which refuses the whole request for one that it does not support.

import { isObject, type JsonObject } from "../../base/text/json.ts";

const MAX_DEPTH = 10;
/** Small enough for all the API's limits on properties, names and enum values. */
const MAX_LENGTH = 15_000;
const MAX_ENUM_VALUES = 1000;

const COMMON = ["type", "title", "description", "enum"];
/** The keywords that every model takes for each type. */
const KEYWORDS = new Map<unknown, readonly string[]>([
  ["object", ["properties", "required", "additionalProperties"]],
  ["array", ["items"]],
  ...["string", "number", "integer", "boolean", "null"].map((type) => [type, []] as const),
]);

function isStrict(schema: unknown, depth: number): boolean {
  if (!isObject(schema) || depth > MAX_DEPTH) return false;
  const { type, anyOf, properties, required, items } = schema;
  const hasOnly = (keys: readonly string[]): boolean =>
    Object.keys(schema).every((key) => keys.includes(key));
  const areStrict = (parts: unknown[]): boolean => parts.every((part) => isStrict(part, depth + 1));
  if (Array.isArray(anyOf)) return hasOnly(["anyOf", "title", "description"]) && areStrict(anyOf);
  const types = [type].flat();
  if (!types.every((name) => KEYWORDS.has(name))) return false;
  if (!hasOnly([...COMMON, ...types.flatMap((name) => KEYWORDS.get(name)!)])) return false;
  if (types.includes("array") && !areStrict([items])) return false;
  if (!types.includes("object")) return true;
  return isObject(properties) && Array.isArray(required) && schema.additionalProperties === false &&
    JSON.stringify(required.toSorted()) === JSON.stringify(Object.keys(properties).sort()) &&
    areStrict(Object.values(properties));
}

/** The schema as strict mode takes it, or undefined if that is in doubt. The prompt then has to do alone. */
export function strictSchema({ $schema: _, ...schema }: JsonObject): JsonObject | undefined {
  const text = JSON.stringify(schema);
  const isSmall = text.length <= MAX_LENGTH && text.split(",").length <= MAX_ENUM_VALUES;
  return isSmall && schema.type === "object" && isStrict(schema, 1) ? schema : undefined;
}
