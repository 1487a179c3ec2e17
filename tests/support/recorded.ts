import assert from "node:assert/strict";
import { fixture, ROOT } from "./machine.ts";

/** Compares `actual` with tests/fixtures/surface/NAME.json. HAIL_TEST_RECORD=1 writes that file instead. */
export function assertAsRecorded(name: string, actual: Record<string, unknown>) {
  const file = `surface/${name}.json`;
  if (Deno.env.get("HAIL_TEST_RECORD")) {
    Deno.writeTextFileSync(`${ROOT}/tests/fixtures/${file}`, `${JSON.stringify(actual, null, 2)}\n`);
  }
  const recorded = JSON.parse(fixture(file));
  const changed = Object.keys({ ...recorded, ...actual })
    .filter((key) => JSON.stringify(recorded[key]) !== JSON.stringify(actual[key]));
  const changesIn = (all) => Object.fromEntries(changed.map((key) => [key, all[key]]));
  try {
    assert.deepEqual(changesIn(actual), changesIn(recorded));
  } catch (error) {
    error.message += `\nIf this change to ${file} is meant, record it with: deno task surface`;
    throw error;
  }
}

/** The types that each key has in `values`, by its path, as in `{ "usage.cost": "null|number" }`. */
export function typesByPath(values: unknown[]) {
  const found = new Map<string, Set<string>>();
  function visit(value: unknown, path: string) {
    const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
    found.set(path, (found.get(path) ?? new Set()).add(type));
    if (Array.isArray(value)) value.forEach((item) => visit(item, `${path}[]`));
    else if (type === "object") Object.entries(value).forEach(([key, item]) => visit(item, `${path}.${key}`));
  }
  for (const value of values) visit(value, "");
  return Object.fromEntries(
    [...found.keys()].sort().map((path) => [path || ".", [...found.get(path)!].sort().join("|")]),
  );
}
