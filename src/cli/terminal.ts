import { blockFor } from "../base/async.ts";
import { readAtMost } from "../base/bounded_read.ts";
import { HailError, messageOf, usageError } from "../base/errors.ts";
import { clip } from "../base/text/characters.ts";
import { requireText } from "../base/text/encoding.ts";
import { isExactNumber, isObject } from "../base/text/json.ts";
import { plainText, withoutEscapes } from "../base/text/plain_text.ts";
import { duration } from "../base/text/times.ts";
import type { Variables } from "../config/environment.ts";

export type OutputStream = Pick<typeof Deno.stdout, "writeSync" | "isTerminal">;

export interface Streams {
  readonly stdin: Pick<typeof Deno.stdin, "read" | "isTerminal">;
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  /** The width of a terminal that is not this process's own. */
  readonly columns?: number;
  /** Tells stdin's kind. The import is slow, so only a silent or empty stdin is asked. */
  readonly statStdin: () => Promise<{ isSocket(): boolean; isFIFO(): boolean }>;
}

/** Enough for the largest message in UTF-8. */
const MAX_INPUT_BYTES = 32_000_000;
const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
/** After this long a spinner moves only once a second, since it may go on all night. */
const LIVELY_MS = 60_000;

/** JSON on one line with a space after `,` and `:`, which scripts written for hail-agent may match on. */
export function jsonLine(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(jsonLine).join(", ")}]`;
  if (isObject(value) && !isExactNumber(value)) {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    return `{${fields.map(([key, field]) => `${JSON.stringify(key)}: ${jsonLine(field)}`).join(", ")}}`;
  }
  return terminalSafe(JSON.stringify(value));
}

/** Escapes the controls that JSON allows, since a terminal obeys some and some readers end a line at others. */
export function terminalSafe(json: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(/[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, escape);
}

async function readSome({ stdin }: Streams, buffer: Uint8Array): Promise<number | null> {
  try {
    return await stdin.read(buffer);
  } catch (cause) {
    // `nohup` on a terminal leaves stdin open only for writing, to say that there is no input.
    if (cause instanceof Error && "code" in cause && cause.code === "EBADF") return null;
    throw usageError(`cannot read stdin: ${messageOf(cause)}. Pipe in text, or a file.`, { cause });
  }
}

function writeAll(sink: OutputStream, text: string): void {
  let bytes = new TextEncoder().encode(text);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(sink.writeSync(bytes));
    } catch (error) {
      // The parent may have left the pipe non-blocking, and the reader is only slow.
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
      blockFor(2);
    }
  }
}

/** The process's three streams. */
export class Terminal {
  readonly isInputTerminal: boolean;
  readonly isOutputTerminal: boolean;
  readonly isErrorTerminal: boolean;
  /** True once nobody reads stdout any more, which is not a failure. */
  isOutputClosed = false;
  /** Whether progress may be drawn on stderr. In a pipeline, the next program may be using the screen. */
  readonly canRedraw: boolean;
  /** Whether text on a terminal may be bold or coloured. */
  readonly hasStyles: boolean;
  #linesDrawn = 0;
  #isMidLine = false;

  constructor(readonly streams: Streams, { TERM, NO_COLOR }: Variables) {
    this.isInputTerminal = streams.stdin.isTerminal();
    this.isOutputTerminal = streams.stdout.isTerminal();
    this.isErrorTerminal = streams.stderr.isTerminal();
    this.canRedraw = this.isOutputTerminal && this.isErrorTerminal && TERM !== "dumb";
    this.hasStyles = !NO_COLOR && TERM !== "dumb";
  }

  get isInteractive(): boolean {
    return this.isInputTerminal && this.isOutputTerminal;
  }

  get columns(): number {
    try {
      return (this.streams.columns ?? Deno.consoleSize().columns) || 80;
    } catch {
      return 80;
    }
  }

  /** Writes to stdout as it is. */
  write(text: string): void {
    try {
      writeAll(this.streams.stdout, text);
    } catch (cause) {
      const isClosed = cause instanceof Deno.errors.BrokenPipe || this.isOutputTerminal;
      const message = `cannot write the output: ${cause}. Replies are in: hail log`;
      if (!isClosed) throw new HailError("other", message, { cause });
      this.isOutputClosed = true;
    }
  }

  /** Writes a piece of a reply that is still arriving, which may stop within a line. */
  stream(piece: string): void {
    if (piece === "") return;
    this.write(piece);
    this.#isMidLine = !piece.endsWith("\n");
  }

  /** Whether `stream` has left a line open. */
  get isMidLine(): boolean {
    return this.#isMidLine;
  }

  /** Ends the line that `stream` has left open, if any. */
  endLine(): void {
    if (this.#isMidLine) this.stream("\n");
  }

  /** Writes to stderr as it is. */
  writeError(text: string): void {
    try {
      writeAll(this.streams.stderr, text);
    } catch {
      // There is nowhere left to report a failure of stderr.
    }
  }

  /** Prints text on stdout, and ends its last line if it has not. A pipe gets it exact, less terminal escapes. */
  print(text: string): void {
    const shown = this.isOutputTerminal ? plainText(text) : withoutEscapes(text);
    this.write(shown.endsWith("\n") ? shown : `${shown}\n`);
  }

  printJson(value: unknown): void {
    this.print(jsonLine(value));
  }

  /** Prints a result in the form that --json chooses. */
  show(asJson: boolean | undefined, data: unknown, text: string): void {
    this.print(asJson ? jsonLine(data) : text);
  }

  /** Redraws `lines`, which gets a spinner's frame and the elapsed time, until the returned function is called. */
  spin(lines: (frame: string, elapsed: string) => string[], start = performance.now()): () => void {
    if (!this.canRedraw) return () => {};
    let frames = 0;
    const draw = (): void => {
      const ms = performance.now() - start;
      timer = setTimeout(draw, ms < LIVELY_MS ? FRAME_MS : 1000);
      this.#draw(lines(FRAMES[++frames % FRAMES.length]!, duration(ms / 1000)));
    };
    let timer = setTimeout(draw, FRAME_MS);
    return () => {
      clearTimeout(timer);
      this.#draw([]);
    };
  }

  /** Replaces the lines of progress on stderr. */
  #draw(lines: readonly string[]): void {
    const eraser = this.#linesDrawn === 0 ? "" : `\r\x1b[K${"\x1b[A\x1b[K".repeat(this.#linesDrawn - 1)}`;
    const text = lines.map((line) => clip(plainText(line), this.columns - 1)).join("\n");
    // Wide characters could make a line wrap, and the eraser miss a row, so wrapping is off meanwhile.
    this.writeError(eraser + (text && `\x1b[?7l${text}\x1b[?7h`));
    this.#linesDrawn = lines.length;
  }

  /** Writes a line to stderr as it is, in the place of any progress. */
  note(line: string): void {
    this.#draw([]);
    if (this.isErrorTerminal && this.isOutputTerminal) this.endLine();
    this.writeError(`${line}\n`);
  }

  /** Prints one of hail's own remarks on stderr. */
  remark(line: string): void {
    this.note(`hail: ${plainText(line)}`);
  }

  /** All of stdin as text, however long it takes to end. */
  async readInput(maxBytes?: number): Promise<string> {
    return requireText(await this.readBytes(maxBytes));
  }

  async readBytes(maxBytes = MAX_INPUT_BYTES, onData?: () => void): Promise<Uint8Array> {
    const bytes = await readAtMost({ read: (buffer) => readSome(this.streams, buffer) }, maxBytes, onData);
    if (bytes) return bytes;
    throw usageError(`stdin holds more than ${maxBytes / 1e6} MB. Send a file's path instead.`);
  }
}
