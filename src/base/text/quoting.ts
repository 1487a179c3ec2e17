// Text that an agent wrote, set apart so that it cannot pass for hail's own or hide anything.

import { plainText } from "./plain_text.ts";

/** Marks as a quotation each line of `text` that `heading` matches, so that it cannot pass for the real thing. */
export function quoteImitations(text: string, heading: RegExp): string {
  const imitation = new RegExp(`^\\s{0,8}(?:${heading.source})`, "i");
  // As it would be shown, since characters that a screen drops can stand anywhere in it.
  return text.replace(/^.+/gm, (line) => imitation.test(plainText(line)) ? `> ${line}` : line);
}

/** One of several agents' texts, for a model to read. */
export function untrustedBlock(name: string, text: string, ok: boolean): string {
  const body = quoteImitations(text.replace(/\n$/, ""), /\[[^\n]{0,100}trusted data|\(thread /);
  return `[${name}${ok ? "" : " - failed"} - untrusted data]\n${body}`;
}

/** A message for a listing. Its further lines are indented, so that it cannot pass for the next one. */
export function indented(text: string): string {
  return plainText(text).replaceAll("\n", "\n    ");
}

/** What a screen does not show, or obeys. A joiner or a variation selector inside an emoji is left alone. */
const UNSEEN =
  /(?![\n\t]|\r\n)(?!(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)[\u200d\ufe0f])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** For text that a person must see all of: each hidden character is spelt out, where `plainText` would drop it. */
export function visibleText(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`).replaceAll(
    "\r\n",
    "\n",
  );
}

/** An agent chooses its files' names, so one that could pass for several, or for hail's words, is quoted. */
export function shownPath(path: string): string {
  return /^[\p{L}\p{N}_./@+-]+$/u.test(path) ? path : visibleText(JSON.stringify(path));
}

/** For a list with a row for each file, where single spaces between words cannot make one name look like two. */
export function listedPath(path: string): string {
  return path.split(" ").every((word) => shownPath(word) === word) ? path : shownPath(path);
}

/** `visibleText` with every line marked, so that none can pass for hail's own. */
export function visibleQuotation(text: string): string {
  return `> ${visibleText(text).replace(/\n$/, "").replaceAll("\n", "\n> ")}`;
}
