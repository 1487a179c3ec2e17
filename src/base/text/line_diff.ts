import { diffArrays } from "diff";

/** Comparing costs the square of the lines that differ. Past this many, the texts count as having none in common. */
const MOST_CHANGED_LINES = 400;

/** Every line of both texts, after `-`, `+` or a space. */
export function lineDiff(before: string, after: string): string[] {
  const hasLastNewline = [before, after].every((text) => text === "" || text.endsWith("\n"));
  const linesOf = (text: string): string[] =>
    text === "" ? [] : text.split("\n").slice(0, hasLastNewline ? -1 : undefined);
  const [old, now] = [linesOf(before), linesOf(after)];
  const changes = diffArrays(old, now, { maxEditLength: MOST_CHANGED_LINES }) ??
    [{ value: old, added: false, removed: true }, { value: now, added: true, removed: false }];
  return changes.flatMap(({ value, added, removed }) =>
    value.map((line) => `${added ? "+" : removed ? "-" : " "}${line}`)
  );
}
