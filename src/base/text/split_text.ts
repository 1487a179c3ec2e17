import { splitsCharacter } from "./characters.ts";

/** The longest start of `text` within `limit` UTF-16 units. It ends at a line or word if it can, and never in a character. */
export function headOf(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const head = text.slice(0, splitsCharacter(text, limit) ? limit - 1 : limit);
  const end = ["\n", " "].map((gap) => head.lastIndexOf(gap) + 1).find((at) => at > limit / 2);
  return head.slice(0, end);
}

/** Parts of at most `limit` UTF-16 units, which join up to `text` again. */
export function splitText(text: string, limit: number): string[] {
  const parts: string[] = [];
  for (let at = 0; at < text.length; at += parts.at(-1)!.length) {
    parts.push(headOf(text.slice(at, at + limit + 1), limit));
  }
  return parts;
}

/** As `splitText`, for a limit that is not in UTF-16 units: a part that does not fit is split again. */
export function splitToFit(text: string, units: number, fits: (part: string) => boolean): string[] {
  return splitText(text, units).flatMap((part) =>
    fits(part) ? [part] : splitToFit(part, Math.ceil(units / 2), fits)
  );
}

export function wrap(text: string, width: number): string[] {
  const line = new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g");
  return text.split("\n").flatMap((paragraph) => paragraph.match(line) ?? [""]);
}
