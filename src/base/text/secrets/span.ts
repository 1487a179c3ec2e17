/** Where a secret is in a text. */
export type SecretSpan = readonly [start: number, end: number];

/** With `isCut`, the text stops short, so a value that reaches its end counts whatever it looks like so far. */
export type SecretFinder = (text: string, isCut: boolean) => SecretSpan[];

export function startsWord(text: string, at: number): boolean {
  // An escape ends in a letter or digit, but a word starts after it: in JSON, in a URL, or after a colour.
  const escapeAtEnd = /(?:\\[nrt]|%[\dA-F]{2}|\[[\d;]{0,20}[mK])$/;
  return !/[A-Za-z\d]/.test(text[at - 1] ?? "") || escapeAtEnd.test(text.slice(Math.max(0, at - 22), at));
}

/** What the sticky or global `pattern` matches at or after `from`. */
export function matchFrom(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}
