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

/** The same with every line marked, so that none can pass for hail's own. */
export function visibleQuotation(text: string): string {
  return `> ${visibleText(text).replace(/\n$/, "").replaceAll("\n", "\n> ")}`;
}
