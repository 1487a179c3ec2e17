import assert from "node:assert/strict";
import * as fc from "fast-check";

const SCALE = Number(Deno.env.get("FUZZ_SCALE") ?? 1);
const SEED = Number(Deno.env.get("FUZZ_SEED") ?? 20261225);

/** The settings of one property. FUZZ_SCALE and FUZZ_SEED make a longer campaign of it. */
export function runs(count: number, examples = []) {
  return { seed: SEED, numRuns: Math.ceil(count * SCALE) + examples.length, examples };
}

/** What the runtime or SQLite says when hail has taken a value for something that it is not. */
const INTERNAL_FAULT =
  /.{0,200}(?:is not a function|is not iterable|Cannot (?:read|convert|destructure|use 'in')|call stack|Invalid (?:time|array|string|code point)|cannot be bound|constraint failed|datatype mismatch|too large to be|Uncaught|TypeError|RangeError|\[object \w+\]|native code).{0,200}/;

export function assertNoFault(text: string) {
  assert.equal(INTERNAL_FAULT.exec(text)?.[0], undefined);
}

export const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);

const INHERITED = ["__proto__", "constructor", "toString", "valueOf", "toJSON", "then", "length"];

/** No text holds a slash or starts with a dot, so none that is taken for a path leaves its folder. */
export const oddText = fc.oneof(
  fc.constantFrom(...INHERITED, "", " ", "\0", "\ud800", "\x1b[2J", "\u2028", "a\nb", "-1", "x".repeat(5000)),
  fc.string({ unit: "binary" }).map((text) => text.replace(/[/.~]/g, "")),
);

export const oddValue = fc.oneof(
  oddText,
  fc.constantFrom(null, true, false, 0, -1, 0.5, 2 ** 31, 2 ** 53, 1e308, -1e308),
  fc.constantFrom(
    "[]",
    "{}",
    "[null]",
    '{"toString":1}',
    '[{"toString":1}]',
    '{"__proto__":{"polluted":true}}',
    nested(150),
  ).map((json) => JSON.parse(json)),
);

function pathsIn(value: unknown, path: string[] = []): string[][] {
  if (typeof value !== "object" || value === null || path.length > 8) return [];
  return Object.entries(value).flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])]);
}

/** A copy in which `change` has had the entries of the object or list at `path`. */
function edited(value, path: string[], change) {
  const entries = path.length === 0 ? change(Object.entries(value)) : Object.entries(value).map((
    [key, at],
  ) => [key, key === path[0] ? edited(at, path.slice(1), change) : at]);
  return Array.isArray(value) ? entries.map(([, at]) => at) : Object.fromEntries(entries);
}

const edit = fc.record({
  place: fc.noBias(fc.nat()),
  how: fc.constantFrom("replace", "replace", "replace", "remove", "add", "wrap"),
  key: fc.constantFrom(...INHERITED),
  odd: oddValue,
});

/** The sample with up to `most` of its members replaced, removed, joined by another or put in a list. */
export function reshaped(sample: unknown, most = 3) {
  return fc.array(edit, { maxLength: most }).map((edits) =>
    edits.reduce((value, { place, how, key, odd }) => {
      const paths = pathsIn(value);
      if (paths.length === 0) return value;
      const path = paths[place % paths.length];
      const successors = ([name, old]) =>
        ({ replace: [[name, odd]], remove: [], add: [[name, old], [key, odd]], wrap: [[name, [old]]] })[how];
      return edited(
        value,
        path.slice(0, -1),
        (entries) => entries.flatMap((entry) => entry[0] === path.at(-1) ? successors(entry) : [entry]),
      );
    }, sample)
  );
}

export function reshapedJson(...samples: unknown[]) {
  return fc.oneof(...samples.map((sample) => reshaped(sample))).map((value) => JSON.stringify(value));
}

export const noise = fc.uint8Array({ maxLength: 200 }).map((bytes) => new TextDecoder().decode(bytes));

/** The text with some stretches replaced by noise or JSON's own marks. */
export function damaged(text: string) {
  const insert = fc.oneof(noise, fc.constantFrom(...'{}[]",:\\\n\r', ""));
  return fc.array(fc.tuple(fc.noBias(fc.nat(text.length)), fc.nat(40), insert), { maxLength: 3 }).map((
    cuts,
  ) => cuts.reduce((rest, [at, length, put]) => rest.slice(0, at) + put + rest.slice(at + length), text));
}

/** A function that cuts a text or bytes into pieces. */
export const chunkings = fc.array(
  fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 5000 })),
  {
    minLength: 1,
  },
).map((sizes) => (whole) => {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length) {
    pieces.push(whole.slice(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
});
