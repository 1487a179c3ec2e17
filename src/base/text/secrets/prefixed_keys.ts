import { isPlaceholder } from "./credential_values.ts";
import { ALPHABETS, type KeyShape, keyShapes } from "./key_shapes.ts";
import { matchFrom, type Span, startsWord } from "./span.ts";

/** In a text up to this long, looking for each start costs less than compiling them all. */
const SHORT_TEXT = 10_000;

interface Starts {
  readonly pattern: RegExp;
  readonly shapes: ReadonlyMap<string, KeyShape>;
}
let starts: Starts | undefined;

function indexStarts(): Starts {
  const shapes = new Map(keyShapes().flatMap((shape) => shape[1].split(" ").map((start) => [start, shape])));
  const longestFirst = [...shapes.keys()].sort((a, b) => b.length - a.length);
  return { pattern: new RegExp(longestFirst.join("|").replace(/[.$]/g, "\\$&"), "g"), shapes };
}

/** A name such as `sk-learn-compatible-models` only starts like a key. */
function isName(rest: string): boolean {
  const plainWord = /^(?:[A-Za-z][a-z]{0,14}\d{0,3}|[A-Z]{1,15}\d{0,3}|\d{1,4}[a-z]?|)$/;
  const words = rest.slice(0, 200).split(/[-_./]/);
  return words.length > 1 && words.every((word) => plainWord.test(word));
}

/** Finds the keys of {@link keyShapes}. */
export function findPrefixedKeys(text: string, isCut: boolean): Span[] {
  // Every whole key has such a run.
  const longRun = /[\w+/=.~-]{15}/;
  if (!isCut && !longRun.test(text)) return [];
  const hasStart = (): boolean =>
    keyShapes().some((shape) => shape[1].split(" ").some((start) => text.includes(start)));
  if (!starts && text.length <= SHORT_TEXT && !hasStart()) return [];
  const { pattern, shapes } = starts ??= indexStarts();
  const spans: Span[] = [];
  for (let from = 0, found; (found = matchFrom(pattern, text, from));) {
    from = found.index + 1;
    if (!startsWord(text, found.index)) continue;
    const [, , alphabet, shortest] = shapes.get(found[0])!;
    const restStart = found.index + found[0].length;
    const run = matchFrom(ALPHABETS[alphabet], text, restStart)![0];
    const rest = run.endsWith(".") ? run.slice(0, -1) : run;
    const isOpen = isCut && run !== "" && restStart + run.length === text.length;
    if (!isOpen && rest.length < shortest) continue;
    // A long run is read once, which keeps the search linear.
    from = restStart + (isOpen ? run : rest).length;
    if (isOpen || !(isName(rest) || isPlaceholder(rest))) spans.push([found.index, from]);
  }
  return spans;
}
