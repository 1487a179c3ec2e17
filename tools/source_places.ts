// Turns the bundler's source maps into the table with which HAIL_DEBUG names the frames of a stack trace.

import type { SourcePlace } from "../src/cli/source_places.ts";

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const DECLARATION = /^(?:export )?(?:async )?(function\*?|class|const|let) (\w+)/;
const MEMBER = /^ {2}(?:(?:async|get|readonly|static|override) )*\*?(#?\w+)(?:[(<]| = |: (?:async )?\()/;

/** The numbers in one segment of a source map's `mappings`. */
function numbersIn(segment: string): number[] {
  const numbers: number[] = [];
  let [value, shift] = [0, 0];
  for (const character of segment) {
    const digit = BASE64.indexOf(character);
    value += (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    numbers.push(value & 1 ? -(value >> 1) : value >> 1);
    [value, shift] = [0, 0];
  }
  return numbers;
}

/** For each line of formatted source, the function or method that it is in. A callback counts as part of that. */
function functionNames(source: string): string[] {
  let [outer, member, hasMembers] = ["", "", false];
  return source.split("\n").map((line) => {
    const [, kind, name] = DECLARATION.exec(line) ?? [];
    if (name) [outer, member, hasMembers] = [name, "", kind === "class" || /[=(] ?\{$/.test(line)];
    else if (/^(?:if|for|await) /.test(line)) [outer, member, hasMembers] = ["top level", "", false];
    else if (hasMembers) member = MEMBER.exec(line)?.[1] ?? member;
    return member ? `${outer}.${member}` : outer;
  });
}

/** The places in each line of the bundled file that `map` is for. */
export function readSourcePlaces(map: string): SourcePlace[][] {
  const { sources, sourcesContent, mappings }: {
    sources: string[];
    sourcesContent: string[];
    mappings: string;
  } = JSON.parse(map);
  const placers = sources.map((source, i) => {
    const [, path] = /\/hail-bundle-\w+\/(.*)$/.exec(source) ?? [];
    // A library gets one place for each of its files, which keeps the table small.
    if (path === undefined) {
      return () => `a library (${source.replace(/^.*\/(?:registry\.[^/]+|node_modules)\//, "")})`;
    }
    const names = functionNames(sourcesContent[i] ?? "");
    return (line: number) => `${names[line]} (${path}:${line + 1})`;
  });
  let [source, line] = [0, 0];
  return mappings.split(";").map((segments) => {
    const places: SourcePlace[] = [];
    let column = 0;
    for (const segment of segments.match(/[^,]+/g) ?? []) {
      const [columnStep = 0, sourceStep = 0, lineStep = 0] = numbersIn(segment);
      [column, source, line] = [column + columnStep, source + sourceStep, line + lineStep];
      const place = placers[source]?.(line);
      if (place && place !== places.at(-1)?.[1]) places.push([column, place]);
    }
    return places;
  });
}
