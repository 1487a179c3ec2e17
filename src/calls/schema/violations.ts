import { type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { excerpt } from "../../base/text/characters.ts";
import { type JsonObject, stringAt } from "../../base/text/json.ts";

/** A schema's pattern can take for ever on an agent's text. */
const LIMIT_MS = 10_000;

/** These only say that something inside them does not fit, which has an error of its own. */
const WRAPPERS = new Set(
  ("$ref $recursiveRef allOf if properties patternProperties additionalProperties unevaluatedProperties " +
    "items prefixItems additionalItems unevaluatedItems").split(" "),
);

function draftOf(schema: JsonObject): SchemaDraft {
  const named = stringAt(schema, "$schema") ?? "";
  if (named.includes("draft-04")) return "4";
  if (/draft-0[67]/.test(named)) return "7";
  return named.includes("2019-09") ? "2019-09" : "2020-12";
}

/** Where and how `value` breaks the schema, a line for each. Throws if the check cannot be finished. */
export function violations(value: unknown, schema: JsonObject): string[] {
  // The validator writes into the schema that it is given.
  const validator = new Validator(JSON.parse(JSON.stringify(schema)) as Schema, draftOf(schema), false);
  const check = (): ReturnType<Validator["validate"]> => validator.validate(value);
  const { runInNewContext } = process.getBuiltinModule("node:vm");
  const { valid, errors }: ReturnType<typeof check> = runInNewContext("check()", { check }, {
    timeout: LIMIT_MS,
  });
  const causes = errors.filter(({ keyword }) => !WRAPPERS.has(keyword));
  const placesWithCause = new Set(causes.flatMap((at) => at.keyword === "false" ? [] : at.instanceLocation));
  const lines = causes.flatMap(({ keyword, instanceLocation, error }) => {
    // The validator also counts a property that does not fit among those that the schema does not name.
    if (keyword === "false" && hasCauseWithin(instanceLocation, placesWithCause)) return [];
    const place = decodeURI(instanceLocation.slice(1)) || "the top";
    const what = keyword === "false" ? "This is not allowed." : error.replace(/^Instance/, "Its value");
    return `${excerpt(place, 200)}: ${excerpt(what, 300)}`;
  });
  return valid ? [] : lines.length > 0 ? [...new Set(lines)] : ["the top: Its value does not fit."];
}

function hasCauseWithin(place: string, causes: ReadonlySet<string>): boolean {
  return causes.has(place) || causes.values().take(1000).some((cause) => cause.startsWith(`${place}/`));
}
