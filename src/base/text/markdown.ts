// Reads the Markdown in an agent's text, for the emitters that show it. Agents write paths, globs and expressions
// outside code too, so a mark counts only where it cannot be a part of one. All else stays text, as it was written:
// `_`, `~`, a single `*`, backslashes, entities and HTML.

import { Lexer, type MarkedToken, type Token } from "marked";

/** A part of a line. Joined, the `raw` of the spans is the line. */
export type Span =
  & { readonly raw: string }
  & (
    | { readonly kind: "text" }
    | { readonly kind: "code"; readonly text: string }
    | { readonly kind: "strong"; readonly spans: readonly Span[] }
    | { readonly kind: "link"; readonly spans: readonly Span[]; readonly target: string }
  );

/** A mark that is still open after so much is text. It also bounds the lexer's work. */
export const LONGEST_SPAN = 1000;
/** A line with more than these stays as it was written, since reading it may cost their product. */
const LONGEST_LINE = 4000;
const MOST_MARKS = 300;
export const MOST_TABLE_LINES = 500;
/** The start of a text that is all code, without a fence: JSON, a patch or a script. */
export const BARE_CODE = /^(?:[{[] *(?:["{]|$)|diff --git |--- \S|#!)/;
/** One `#` may start a comment in a script, and so stays. */
export const HEADING = /^(?:(#)|#{2,6}) +(?=\S)/;

/** A mark that follows one of these is inside a word, a path or an expression. */
const JOINED_BEFORE = /[\w/\\*.)\]$]$/;
const JOINED_AFTER = /^(?:[\w/\\*(]|\.\w)/;
const STRONG = /^(\*{2,3})(?![/\\.,*])(.*[^/\\*])\1$/s;
const LINK = /^\[(.+)\]\((?:<([^<>]+)>|([^\s<>]+))\)$/s;
/** What tells a link's target from a function's argument, as in `[a, b](c)`. */
const TARGET_SIGN = /[:/.#]/;

/** Whether a mark may open a span after the text `before`. */
export function mayOpenAfter(before: string): boolean {
  return !JOINED_BEFORE.test(before);
}

function spansOfToken(token: MarkedToken, before: string, after: string): Span[] {
  const { type, raw } = token;
  if (type === "codespan") return [{ kind: "code", raw, text: token.text }];
  const [, , strong] = (type === "strong" || type === "em") && STRONG.exec(raw) || [];
  if (strong && /[\p{L}\p{N}]/u.test(strong) && mayOpenAfter(before) && !JOINED_AFTER.test(after)) {
    return [{ kind: "strong", raw, spans: lexSpans(strong) }];
  }
  const link = type === "link" ? LINK.exec(raw) : null;
  const [label, target] = [link?.[1], link?.[2] ?? link?.[3]];
  if (label && target && TARGET_SIGN.test(target) && mayOpenAfter(before)) {
    return [{ kind: "link", raw, spans: lexSpans(label), target }];
  }
  if (type !== "strong" && type !== "em" && type !== "del") return [{ kind: "text", raw }];
  const marks = raw.slice(0, (raw.length - token.text.length) / 2);
  const kept: Span = { kind: "text", raw: marks };
  return [kept, ...lexSpans(raw.slice(marks.length, raw.length - marks.length), marks), kept];
}

/** The spans of one line, or of the rest of one after the text `before`. */
export function lexSpans(text: string, before = ""): Span[] {
  const mayHaveSpans = text.length <= LONGEST_LINE && /[`*[]/.test(text);
  const isRead = mayHaveSpans && text.match(/[`*_~[<(]+/g)!.join("").length <= MOST_MARKS;
  const tokens: Token[] = isRead ? Lexer.lexInline(text, { gfm: true }) : [];
  let at = 0;
  const spans = tokens.flatMap((token) => {
    const start = at;
    at += token.raw.length;
    return spansOfToken(token as MarkedToken, text[start - 1] ?? before, text.slice(at, at + 2));
  });
  return spans.map(({ raw }) => raw).join("") === text ? spans : [{ kind: "text", raw: text }];
}

/** Only ASCII, so that no letter can pass for another, and no `@` before the host, which would hide it. */
const WEB_ADDRESS = /^https?:\/\/[a-z\d.:[\]-]+(?:[/?#](?:(?![<>`"\\])[!-~])*)?$/i;
const BARE_ADDRESS = /(?<![\w/])(https?:\/\/(?:[\w.~:/?#@!$&'+,;=%-]|\(\w+\)){1,2000}(?<![.,:;!?']))/;

/** Whether a link may be followed. */
export function isWebAddress(target: string): boolean {
  return WEB_ADDRESS.test(target) && URL.canParse(target);
}

/** The spans with each run of text as one, but for the web addresses in it, which are links to themselves. */
export function withAddresses(spans: readonly Span[]): Span[] {
  const runs: Span[] = [];
  for (const span of spans) {
    const isJoined = span.kind === "text" && runs.at(-1)?.kind === "text";
    runs.push(isJoined ? { kind: "text", raw: runs.pop()!.raw + span.raw } : span);
  }
  return runs.flatMap((run) =>
    run.kind !== "text" ? [run] : run.raw.split(BARE_ADDRESS).flatMap((raw, i): Span[] => {
      const text: Span = { kind: "text", raw };
      if (i % 2 === 1 && isWebAddress(raw)) return [{ kind: "link", raw, spans: [text], target: raw }];
      return raw === "" ? [] : [text];
    })
  );
}

export interface Table {
  readonly alignments: readonly ("left" | "center" | "right" | null)[];
  /** The source of each cell. The first row is the head. */
  readonly rows: readonly (readonly string[])[];
}

/** A bar that is in code, or follows a backslash, parts no cells. */
const CODE_OR_BAR = /(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|\\\||\|/g;

function cellsOf(line: string): string[] {
  const row = line.trim();
  const bars = [...row.matchAll(CODE_OR_BAR)].filter(([match]) => match === "|").map(({ index }) => index);
  const cells = [-1, ...bars].map((bar, i) => row.slice(bar + 1, bars[i]).trim());
  return cells.slice(Number(bars[0] === 0), bars.at(-1) === row.length - 1 ? -1 : undefined);
}

/** Undefined unless the lines are one table. marked's reading would drop surplus cells, and the `\` of `grep 'a\|b'`. */
export function lexTable(lines: readonly string[]): Table | undefined {
  if (lines.some(({ length }) => length > LONGEST_LINE)) return undefined;
  const [head = [], divider = [], ...body] = lines.map(cellsOf);
  const rows = [head, ...body];
  if (divider.length === 0 || !divider.every((cell) => /^:?-+:?$/.test(cell))) return undefined;
  const alignments = divider.map((cell) =>
    cell.endsWith(":") ? (cell.startsWith(":") ? "center" : "right") : cell.startsWith(":") ? "left" : null
  );
  return rows.every(({ length }) => length === divider.length) ? { alignments, rows } : undefined;
}

/** The line that opens a block of code. */
export interface Fence {
  /** Each line of the code is indented by as much, which is no part of it. */
  readonly indent: number;
  readonly marks: string;
  readonly language: string;
}

/** More tildes, or other marks after them, underline a place in a compiler's message. */
const FENCE = /^(\s*)(`{3,}(?=[^`]*$)|~{3,4}(?= *(?:\w|$)))(.*)/s;

/** At any depth, since a fence inside a list is indented with its item. */
export function lexFence(line: string): Fence | undefined {
  const [, indent = "", marks, info = ""] = FENCE.exec(line) ?? [];
  return marks === undefined ? undefined : { indent: indent.length, marks, language: info.trim() };
}

export function closesFence({ indent, marks }: Fence, line: string): boolean {
  const text = line.trim();
  return line.search(/\S/) < indent + 4 && text.startsWith(marks) && text.replaceAll(marks[0]!, "") === "";
}
