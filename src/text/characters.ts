const SURROGATE = /[\ud800-\udbff]/;

/** The number of Unicode code points, which is what every limit in "characters" counts. */
export function countCharacters(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let count = 0;
  for (const _ of text) count++;
  return count;
}

/** Cuts `text` to at most `limit` characters, ending in an ellipsis if anything was cut. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const head = Array.from(text.slice(0, 2 * limit + 1));
  return head.length <= limit ? text : `${head.slice(0, Math.max(0, limit - 1)).join("")}…`;
}

/** The start of `text` as one line of at most `limit` characters. */
export function excerpt(text: string, limit: number): string {
  return clip(text.trimStart().slice(0, limit * 20).replace(/\s+/g, " ").trimEnd(), limit);
}

export function countBytes(text: string): number {
  return new TextEncoder().encode(text).length;
}
