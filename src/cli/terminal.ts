import type { Variables } from "../config/environment.ts";
import { HailError, messageOf } from "../errors.ts";
import { readAtMost } from "../runner/read_at_most.ts";
import { blockFor, settlesWithin } from "../runner/waiting.ts";
import { clip } from "../text/characters.ts";
import { decode } from "../text/encoding.ts";
import { plainText } from "../text/plain_text.ts";

type Sink = typeof Deno.stdout;

/** Enough for the largest message in UTF-8. */
const MAX_INPUT_BYTES = 32_000_000;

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

function readSome(buffer: Uint8Array): Promise<number | null> {
  return Deno.stdin.read(buffer).catch((cause) => {
    throw new HailError("usage", `cannot read stdin: ${messageOf(cause)}. Pipe in text, or a file.`, {
      cause,
    });
  });
}

function columns(): number {
  try {
    return Deno.consoleSize().columns || 80;
  } catch {
    return 80;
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

  constructor({ TERM }: Variables) {
    this.canRedraw = this.isOutputTerminal && this.isErrorTerminal && TERM !== "dumb";
  }

  get isInteractive(): boolean {
    return this.isInputTerminal && this.isOutputTerminal;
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

  /** Writes to stderr as it is. */
  writeError(text: string): void {
    try {
      writeAll(Deno.stderr, text);
    } catch {
      // There is nowhere left to report it.
    }
  }

  /** Prints a line on stdout, with any escapes taken out. */
  print(line: string): void {
    this.write(`${plainText(line)}\n`);
  }

  /** Replaces the lines of progress on stderr. */
  draw(lines: readonly string[]): void {
    const eraser = this.#linesDrawn === 0 ? "" : `\r\x1b[K${"\x1b[A\x1b[K".repeat(this.#linesDrawn - 1)}`;
    this.writeError(eraser + lines.map((line) => clip(plainText(line), columns() - 1)).join("\n"));
    this.#linesDrawn = lines.length;
  }

  /** Prints one of hail's own remarks on stderr. */
  remark(line: string): void {
    this.draw([]);
    this.writeError(`hail: ${plainText(line)}\n`);
  }

  /** Reads the next bytes of stdin. */
  readonly read: typeof readSome = readSome;

  /** Undefined if stdin stays silent for `ms`, as a pipe that a parent has merely left open does. */
  async readInputIfAny(ms: number, maxBytes: number): Promise<string | undefined> {
    const begun = Promise.withResolvers<void>();
    const reading = this.readInput(maxBytes, begun.resolve);
    return await settlesWithin(Promise.race([begun.promise, reading]), ms) ? await reading : undefined;
  }

  async readInput(maxBytes = MAX_INPUT_BYTES, onData?: () => void): Promise<string> {
    const bytes = await readAtMost(this, maxBytes, onData);
    if (!bytes) {
      throw new HailError("usage", `stdin holds more than ${maxBytes / 1e6} MB. Send a file's path instead.`);
    }
    const text = decode(bytes);
    if (text !== undefined) return text;
    throw new HailError(
      "usage",
      "stdin is not UTF-8 text. Convert it first, as in: iconv -f latin1 -t utf-8",
    );
  }
}
