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
