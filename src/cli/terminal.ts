import { blockFor } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { clip } from "../base/text/characters.ts";
import { plainText, withoutEscapes } from "../base/text/plain_text.ts";
import type { Variables } from "../config/environment.ts";
import { readStdin } from "./stdin.ts";

type Sink = typeof Deno.stdout;

function writeAll(sink: Sink, text: string): void {
  let bytes = new TextEncoder().encode(text);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(sink.writeSync(bytes));
    } catch (error) {
      // The parent may have left the pipe non-blocking, and the reader is only slow.
      if (error instanceof Deno.errors.WouldBlock) {
        blockFor(2);
      } else throw error;
    }
  }
}

/** The process's three streams. */
export class Terminal {
  readonly isInputTerminal: boolean = Deno.stdin.isTerminal();
  readonly isOutputTerminal: boolean = Deno.stdout.isTerminal();
  readonly isErrorTerminal: boolean = Deno.stderr.isTerminal();
  /** True once nobody reads stdout any more, which is not a failure. */
  isOutputClosed = false;
  /** Whether progress may be drawn on stderr. In a pipeline, the next program may be using the screen. */
  readonly canRedraw: boolean;
  #linesDrawn = 0;
  #isMidLine = false;

  constructor({ TERM }: Variables) {
    this.canRedraw = this.isOutputTerminal && this.isErrorTerminal && TERM !== "dumb";
  }

  get isInteractive(): boolean {
    return this.isInputTerminal && this.isOutputTerminal;
  }

  get columns(): number {
    try {
      return Deno.consoleSize().columns || 80;
    } catch {
      return 80;
    }
  }

  /** Writes to stdout as it is. */
  write(text: string): void {
    try {
      writeAll(Deno.stdout, text);
    } catch (cause) {
      if (!(cause instanceof Deno.errors.BrokenPipe) && !this.isOutputTerminal) {
        throw new HailError("other", `cannot write the output: ${cause}. Replies are in: hail log`, {
          cause,
        });
      }
      this.isOutputClosed = true;
    }
  }

  /** Writes a piece of a reply that is still arriving, which may stop within a line. */
  stream(piece: string): void {
    this.write(piece);
    this.#isMidLine = !piece.endsWith("\n");
  }

  /** Ends the line that `stream` has left open, if any. */
  endLine(): void {
    if (this.#isMidLine) this.stream("\n");
  }

  /** Writes to stderr as it is. */
  writeError(text: string): void {
    try {
      writeAll(Deno.stderr, text);
    } catch {
      // There is nowhere left to report it.
    }
  }

  /** Prints text on stdout, and ends its last line if it has not. A pipe gets it exact, less terminal escapes. */
  print(text: string): void {
    const shown = this.isOutputTerminal ? plainText(text) : withoutEscapes(text);
    this.write(shown.endsWith("\n") ? shown : `${shown}\n`);
  }

  /** Replaces the lines of progress on stderr. */
  draw(lines: readonly string[]): void {
    const eraser = this.#linesDrawn === 0 ? "" : `\r\x1b[K${"\x1b[A\x1b[K".repeat(this.#linesDrawn - 1)}`;
    this.writeError(eraser + lines.map((line) => clip(plainText(line), this.columns - 1)).join("\n"));
    this.#linesDrawn = lines.length;
  }

  /** Prints one of hail's own remarks on stderr. */
  remark(line: string): void {
    this.draw([]);
    if (this.isErrorTerminal) this.endLine();
    this.writeError(`hail: ${plainText(line)}\n`);
  }

  readonly readInput: typeof readStdin = readStdin;
}
