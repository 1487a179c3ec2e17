// A whole Markdown text as blocks. It is read line by line, so that its cost is linear, and each line that is not
// plainly markup stays as it was written, with its line end and its indent.

import {
  BARE_CODE,
  closesFence,
  HEADING,
  lexFence,
  lexSpans,
  lexTable,
  LONGEST_SPAN,
  MOST_TABLE_LINES,
  type Span,
  type Table,
} from "./markdown.ts";

export type Block = BlockContent & { readonly followsBlank?: boolean };

type BlockContent =
  /** Its lines are parted by spans of a line end. */
  | { readonly kind: "paragraph"; readonly spans: readonly Span[] }
  | { readonly kind: "heading"; readonly spans: readonly Span[] }
  /** Of a list. With an empty `marker` it is a further paragraph of the item before. */
  | {
    readonly kind: "item";
    readonly depth: number;
    readonly marker: string;
    readonly spans: readonly Span[];
  }
  | { readonly kind: "quote"; readonly blocks: readonly Block[] }
  | {
    readonly kind: "table";
    readonly alignments: Table["alignments"];
    readonly rows: readonly (readonly (readonly Span[])[])[];
  }
  | { readonly kind: "rule" }
  /** `info` is all that follows the fence's marks. */
  | { readonly kind: "code"; readonly info: string; readonly text: string };

const MOST_DEPTH = 4;
const ITEM = /^( *)([-+*]|\d{1,9}[.)]) (?=\s*\S)/;
/** Without its space, `>` is a redirection or a comparison. */
const QUOTE = /^ {0,3}>(?: |$)/;
const RULE = /^(?:-{3,}|\*{3}|_{3}) *$/;
const TABLE_DIVIDER = /^(?=.*\|)(?=.*-)[ |:-]+$/;
const INDENTED = /^(?: {4}|\t)/;
const LINE_END: Span = { kind: "text", raw: "\n" };

const isBlank = (line: string): boolean => line.trim() === "";
const indentOf = (line: string): number => line.search(/[^ ]|$/);
const withoutIndent = (line: string, most: number): string => line.slice(Math.min(most, indentOf(line)));

class BlockReader {
  readonly blocks: Block[] = [];
  #at = 0;
  /** Where the text of each open item starts, from the outermost. */
  #items: number[] = [];
  /** The spans of the paragraph or item that the next line may continue. */
  #open?: Span[];
  #followsBlank = false;

  constructor(
    readonly lines: readonly string[],
    readonly spansOf: (line: string) => readonly Span[],
    readonly isQuoted = false,
  ) {
    while (this.#at < lines.length) this.#read(lines[this.#at]!);
  }

  #add(block: BlockContent): true {
    this.blocks.push({ ...block, followsBlank: this.#followsBlank });
    this.#followsBlank = false;
    this.#open = undefined;
    return true;
  }

  #takeWhile(belongs: (line: string) => boolean): string[] {
    const start = this.#at;
    while (this.#at < this.lines.length && belongs(this.lines[this.#at]!)) this.#at++;
    return this.lines.slice(start, this.#at);
  }

  #read(line: string): void {
    if (isBlank(line)) {
      [this.#open, this.#followsBlank] = [undefined, true];
      this.#at++;
      return;
    }
    this.#items = this.#items.filter((start) => start <= indentOf(line) + 1);
    if (this.#indentedCode(line) || this.#fenced(line) || this.#quote(line) || this.#table(line)) return;
    if (!this.#rule(line) && !this.#heading(line) && !this.#item(line)) this.#text(line);
    this.#at++;
  }

  #indentedCode(line: string): boolean {
    if (this.#open || this.#items.length > 0 || !INDENTED.test(line) || lexFence(line)) return false;
    const lines = this.#takeWhile((next) => INDENTED.test(next) || isBlank(next));
    for (; isBlank(lines.at(-1)!); this.#at--) lines.pop();
    return this.#add({
      kind: "code",
      info: "",
      text: lines.map((at) => at.replace(INDENTED, "")).join("\n"),
    });
  }

  /** The fence may stand right after an item's marker. */
  #fenced(line: string): boolean {
    const [start = "", , marker] = ITEM.exec(line) ?? [];
    const fence = lexFence(" ".repeat(start.length) + line.slice(start.length));
    if (!fence) return false;
    if (marker) this.#add({ kind: "item", depth: this.#items.length, marker, spans: [] });
    this.#at++;
    const lines = this.#takeWhile((next) => !closesFence(fence, next));
    this.#at++;
    // A line that is indented less than its fence shows that the indent belongs to the code.
    const indent = lines.reduce(
      (least, at) => isBlank(at) ? least : Math.min(least, indentOf(at)),
      fence.indent,
    );
    const text = lines.map((at) => withoutIndent(at, indent)).join("\n");
    return this.#add({ kind: "code", info: fence.language, text });
  }

  /** In the middle of a paragraph, `>` may go on with a command. Inside a quotation it stays as it is. */
  #quote(line: string): boolean {
    if (this.isQuoted || !QUOTE.test(line)) return false;
    if (this.#open && !/:\** ?$/.test(this.lines[this.#at - 1]!.slice(-5))) return false;
    const lines = this.#takeWhile((next) => QUOTE.test(next)).map((at) => at.replace(QUOTE, ""));
    return this.#add({ kind: "quote", blocks: new BlockReader(lines, this.spansOf, true).blocks });
  }

  #table(line: string): boolean {
    const divider = this.lines[this.#at + 1] ?? "";
    if (!line.includes("|") || divider.length > LONGEST_SPAN || !TABLE_DIVIDER.test(divider)) return false;
    const lines = this.#takeWhile((next) => next.includes("|") && !lexFence(next));
    const table = lines.length <= MOST_TABLE_LINES ? lexTable(lines) : undefined;
    // As code, the columns of a table that cannot be read still line up.
    if (!table) return this.#add({ kind: "code", info: "", text: lines.join("\n") });
    const rows = table.rows.map((cells) => cells.map(this.spansOf));
    return this.#add({ kind: "table", alignments: table.alignments, rows });
  }

  /** Right under text, the same marks may be a part of YAML or of a program's output. */
  #rule(line: string): boolean {
    const isAlone = !this.#open && isBlank(this.lines[this.#at + 1] ?? "");
    return isAlone && RULE.test(line) && this.#add({ kind: "rule" });
  }

  /** A script's comment stands right at its code, and a command that is commented out has no capital. */
  #isTitle(text: string): boolean {
    const next = this.lines[this.#at + 1] ?? "";
    const isApart = !this.#open && (isBlank(next) || ITEM.test(next) || next.startsWith("## "));
    return isApart && /^[\p{Lu}\p{Lo}](?!\w*=)/u.test(text);
  }

  #heading(line: string): boolean {
    const [marks, isSingle] = HEADING.exec(line) ?? [];
    if (!marks) return false;
    const isKept = isSingle && !this.#isTitle(line.slice(marks.length));
    return this.#add({ kind: "heading", spans: this.spansOf(isKept ? line : line.slice(marks.length)) });
  }

  #item(line: string): boolean {
    const [start, , marker] = ITEM.exec(line) ?? [];
    if (!start || !marker) return false;
    const spans = [...this.spansOf(line.slice(start.length))];
    this.#items = this.#items.filter((at) => at <= indentOf(line) + 1).slice(0, MOST_DEPTH);
    this.#add({ kind: "item", depth: this.#items.length, marker, spans });
    this.#items.push(start.length);
    this.#open = spans;
    return true;
  }

  #text(line: string): void {
    const start = this.#items.at(-1);
    const spans = [...this.spansOf(withoutIndent(line, start ?? 0))];
    const continues = this.#open && (start !== undefined || this.blocks.at(-1)!.kind === "paragraph");
    if (continues) return void this.#open!.push(LINE_END, ...spans);
    const depth = this.#items.length - 1;
    this.#add(
      start === undefined ? { kind: "paragraph", spans } : { kind: "item", depth, marker: "", spans },
    );
    this.#open = spans;
  }
}

/** The blocks of plain text. One who reads a growing text again and again passes a `spansOf` that remembers. */
export function lexBlocks(text: string, spansOf: (line: string) => readonly Span[] = lexSpans): Block[] {
  const lines = text.replace(/\n$/, "").split("\n");
  if (BARE_CODE.test(lines[0]!) && !lines.some(lexFence)) {
    return [{ kind: "code", info: "", text: lines.join("\n") }];
  }
  return new BlockReader(lines, (line) => spansOf(line)).blocks;
}
