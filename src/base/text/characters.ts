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

/** Whether a cut before the UTF-16 unit `at` would part the two halves of a character. */
export function splitsCharacter(text: string, at: number): boolean {
  return (text.charCodeAt(at) & 0xfc00) === 0xdc00;
}

/** At most the last `limit` UTF-16 units of `text`, after an ellipsis if anything was cut. */
export function clipStart(text: string, limit: number): string {
  const start = text.length - limit;
  return start <= 0 ? text : `…${text.slice(splitsCharacter(text, start) ? start + 1 : start)}`;
}

/** The start of `text` as one line of at most `limit` characters. */
export function excerpt(text: string, limit: number): string {
  return clip(text.trimStart().slice(0, limit * 20).replace(/\s+/g, " ").trimEnd(), limit);
}

/** The size in UTF-8, counted without making a copy. */
export function countBytes(text: string): number {
  let bytes = text.length;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit >= 0x80) bytes += unit < 0x800 || (unit & 0xf800) === 0xd800 ? 1 : 2;
  }
  return bytes;
}
