// Discord has no plain-text mode, so text that is not hail's own is escaped until it shows as it was written.

import { plainText } from "../../base/text/plain_text.ts";
import { headOf } from "../../base/text/split_text.ts";

const MARKS = /[\\*_~`|<>[\]#]|:(?=[\w+-]+:|\/\/)|(?<=^ *)[-+]|(?<=^ *\d+)\./gm;
/** An escape would become part of an address, so it gets angle brackets, which make a plain link of it. */
const ADDRESS = /https?:\/\/[^\s<>`|*"\\]*[\w/=&%#+-]/;
const INLINE_CODE = /(?<!`)`[^`\n]+`(?!`)/;
const KEPT_WHOLE = new RegExp(`(${INLINE_CODE.source}|${ADDRESS.source})`);
/** An empty block is left out, since it would not end at its own fence. */
const FENCED_CODE = /^```([\w+#.-]*\n(?!\s*```)[^]*?)\n``` *$/gm;

/** `text` without anything that moves the cursor or the reading direction. */
export function cleaned(text: string): string {
  return plainText(text).replace(/[\u2028\u2029]/g, "\n").toWellFormed();
}

export function oneLine(text: string): string {
  return cleaned(text).replace(/\s+/g, " ").trim();
}

export function escaped(text: string): string {
  return text.replace(MARKS, "\\$&");
}

function prose(text: string): string {
  return text.split(KEPT_WHOLE).map((part, index) => {
    if (index % 2 === 0) return escaped(part);
    return part.startsWith("`") ? part : `<${part}>`;
  }).join("");
}

/** Code stays code, and addresses stay links. All other Markdown is shown as its source. */
export function literal(markdown: string): string {
  return markdown.split(FENCED_CODE).map((part, index) =>
    // A zero-width space keeps backticks from closing the block.
    index % 2 === 0 ? prose(part) : `\`\`\`${part.replace(/`(?=`)/g, "`\u200b")}\n\`\`\``
  ).join("");
}

/** Every line gets the quotation bar, which tells it from hail's own lines. */
export function quoted(markup: string): string {
  return markup.split("\n").map((line) => `> ${line}`).join("\n");
}

/** `render` of as much of `text` as fits into `limit` UTF-16 units, with an ellipsis if that is not all. */
export function fitted(
  text: string,
  limit: number,
  render: (text: string) => string = (text) => text,
): { readonly markup: string; readonly isWhole: boolean } {
  const whole = text.length <= limit ? render(text) : undefined;
  if (whole !== undefined && whole.length <= limit) return { markup: whole, isWhole: true };
  for (let room = Math.min(limit, text.length) - 1;; room = Math.floor(room * 0.9)) {
    const markup = render(`${headOf(text, room).trimEnd()}…`);
    if (markup.length <= limit || room === 0) return { markup, isWhole: false };
  }
}
