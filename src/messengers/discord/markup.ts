// Discord has no plain-text mode, so text that is not hail's own is escaped until it shows as it was written.

import { lexSpans } from "../../base/text/markdown.ts";
import { lexBlocks } from "../../base/text/markdown_blocks.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { headOf } from "../../base/text/split_text.ts";
import { runsOfBlocks, runsOfSpans, type TextRun } from "../markdown_runs.ts";

const MARKS = /[\\*_~`|<>[\]#]|:(?=[\w+-]+:|\/\/)|(?<=^ *)[-+]|(?<=^ *\d+)\./gm;
/** Keeps marks apart that Discord would read as one. */
const ZERO_WIDTH_SPACE = "\u200b";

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

function markupOf({ text, style, language = "" }: TextRun): string {
  if (text.trim() === "") return text;
  // An escape would become part of an address, so it gets angle brackets, which make a plain link of it.
  if (style === "address") return `<${text}>`;
  if (style === "bold") return `**${escaped(text)}**`;
  const code = text.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`);
  if (style === "block") return `\`\`\`${language}\n${code}\n\`\`\``;
  if (style === "code") return text.includes("`") ? `\`\` ${code} \`\`` : `\`${text}\``;
  return escaped(text);
}

function markupOfRuns(runs: readonly TextRun[]): string {
  let markup = "";
  for (const run of runs) {
    const next = markupOf(run);
    // Discord has one level of quotation, which marks all that the agent wrote.
    const bar = run.isQuoted && run.style !== "block" ? "▎" : "";
    if (next !== "" && next[0] !== "\n" && (markup.at(-1) ?? "\n") === "\n") markup += bar;
    else if (/^[`*]/.test(next) && markup.endsWith(next[0]!)) markup += ZERO_WIDTH_SPACE;
    markup += next.replace(/\n(?=.)/g, `\n${bar}`);
  }
  return markup;
}

/** Every character shows, and addresses stay links. */
export function literal(text: string): string {
  return markupOfRuns(runsOfSpans([{ kind: "text", raw: text }]));
}

/** Nothing can be hidden in a spoiler or behind a link's label. */
export function inertMarkdown(markdown: string): string {
  return markupOfRuns(runsOfBlocks(lexBlocks(markdown)));
}

/** The same for one line, whose first character starts no list or quotation. */
export function inertLine(line: string): string {
  return markupOfRuns(runsOfSpans(lexSpans(line)));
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
