// A caller's JSON Schema is checked here, once, before anything is spent on it.

import { dereference, type Schema } from "@cfworker/json-schema";
import { messageOf, usageError } from "../../base/errors.ts";
import { countBytes, excerpt } from "../../base/text/characters.ts";
import { requireText } from "../../base/text/encoding.ts";
import { isObject, type JsonObject, parseJson } from "../../base/text/json.ts";
import type { Services } from "../../core/services.ts";
import { readGivenFile, whyUnreadable } from "../context.ts";
import { violations } from "./violations.ts";

/** It goes into the prompt, where this is already some 15,000 tokens. */
const SCHEMA_BYTES = 64 * 1024;
/** With room for indentation, and for UTF-16. */
const FILE_BYTES = 16 * SCHEMA_BYTES;

const SCHEMA = { $ref: "#" };
const TYPE = { enum: ["object", "array", "string", "number", "integer", "boolean", "null"] };
const PATTERN = { type: "string", format: "regex" };
const NAMES = { type: "array", items: { type: "string" } };

function each(keywords: string, shape: object): Record<string, object> {
  return Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, shape]));
}

/** The keywords that say something of a value, in drafts 4 to 2020-12. The validator takes any shape for them on trust. */
const RULES = {
  type: { if: { type: "array" }, then: { items: TYPE, minItems: 1 }, else: TYPE },
  enum: { type: "array", minItems: 1 },
  const: {},
  required: NAMES,
  pattern: PATTERN,
  uniqueItems: { type: "boolean" },
  multipleOf: { type: "number", exclusiveMinimum: 0 },
  items: { if: { type: "array" }, then: { items: SCHEMA }, else: SCHEMA },
  patternProperties: { type: "object", propertyNames: PATTERN, additionalProperties: SCHEMA },
  dependentRequired: { type: "object", additionalProperties: NAMES },
  dependencies: { type: "object", additionalProperties: { anyOf: [NAMES, SCHEMA] } },
  ...each("$ref $recursiveRef format", { type: "string" }),
  ...each("minimum maximum", { type: "number" }),
  ...each("exclusiveMinimum exclusiveMaximum", { type: ["number", "boolean"] }),
  ...each("minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties", {
    type: "integer",
    minimum: 0,
  }),
  ...each("not if then else contains propertyNames additionalItems additionalProperties", SCHEMA),
  ...each("unevaluatedItems unevaluatedProperties", SCHEMA),
  ...each("allOf anyOf oneOf prefixItems", { type: "array", minItems: 1, items: SCHEMA }),
  ...each("properties dependentSchemas", { type: "object", additionalProperties: SCHEMA }),
};

const SCHEMA_OF_SCHEMAS = {
  type: ["object", "boolean"],
  properties: {
    ...RULES,
    ...each("$defs definitions", { type: "object", additionalProperties: SCHEMA }),
    ...each("$schema $id $anchor", { type: "string" }),
  },
};

/** One value of each type, to find a `$ref` that leads back to itself. */
const TRIAL_VALUES = [null, true, 1, "a", [], {}];

function referenceProblem(schema: JsonObject): string | undefined {
  const known = dereference(structuredClone(schema) as Schema);
  for (const part of Object.values(known)) {
    if (typeof part === "boolean") continue;
    if (typeof part.$dynamicRef === "string") return "uses $dynamicRef, which hail cannot check. Use $ref";
    if (typeof part.$ref === "string" && known[part.__absolute_ref__ ?? ""] === undefined) {
      const next = part.$ref.startsWith("#")
        ? "Correct it"
        : "hail fetches nothing, so copy that schema into $defs";
      return `has the $ref "${excerpt(part.$ref, 200)}", which leads to nothing in it. ${next}`;
    }
  }
  for (const value of TRIAL_VALUES) violations(value, schema);
}

/** Continues a sentence that starts with the schema's name. */
function problemOf(schema: unknown): string | undefined {
  const example = 'A schema looks like {"type": "object", "properties": {...}}';
  if (!isObject(schema)) return `is not a JSON Schema. ${example}`;
  const keywords = Object.keys(schema);
  // Any object is a schema that allows everything, so a sample of the data would pass for one.
  if (keywords.length > 0 && !keywords.some((keyword) => Object.hasOwn(RULES, keyword))) {
    return `is not a JSON Schema: it has no keyword such as "type" or "properties". ${example}`;
  }
  try {
    const [fault] = violations(schema, SCHEMA_OF_SCHEMAS);
    return fault
      ? `is not a valid JSON Schema. Correct it at ${fault.replace(/\.$/, "")}`
      : referenceProblem(schema);
  } catch (error) {
    const why = error instanceof RangeError ? "a $ref leads back to itself" : excerpt(messageOf(error), 200);
    return `cannot be used: ${why.replace(/\.$/, "")}. Correct it`;
  }
}

/** The schema that `text` holds. Throws a `usage` error that starts with `name`. */
function parseSchema(text: string, name: string): JsonObject {
  const { value, problem: unparsed } = parseJson(text);
  if (unparsed) throw usageError(`${name} ${unparsed}. It must hold one JSON Schema.`);
  const bytes = countBytes(JSON.stringify(value));
  const problem = bytes > SCHEMA_BYTES
    ? `is ${bytes} bytes, and may be ${SCHEMA_BYTES}. Shorten it`
    : problemOf(value);
  if (problem) throw usageError(`${name} ${problem}.`);
  return value as JsonObject;
}

/** The schema in a file, however its editor has saved it. */
export async function readSchemaFile(path: string, services: Services): Promise<JsonObject> {
  const name = `the schema ${excerpt(path, 200)}`;
  const bytes = await readGivenFile(path, FILE_BYTES, services).catch((cause) => {
    const next = /^\s*\{/.test(path) ? "Put the JSON in a file, and give its path" : "Correct --schema";
    throw usageError(`cannot read ${name}: ${whyUnreadable(cause)}. ${next}.`, { cause });
  });
  if (!bytes) throw usageError(`${name} is too large, since it may be ${SCHEMA_BYTES} bytes. Shorten it.`);
  return parseSchema(requireText(bytes, path), name);
}

/** A schema that a program has handed over as a value. */
export function checkSchema(schema: unknown): JsonObject {
  let text: string;
  try {
    text = JSON.stringify(schema);
  } catch (cause) {
    throw usageError("the schema cannot be written as JSON. For a part that repeats, use $ref.", { cause });
  }
  return parseSchema(text, "the schema");
}
