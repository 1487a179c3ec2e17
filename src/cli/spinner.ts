import { clip } from "../text/characters.ts";
import { duration } from "../text/times.ts";
import type { Terminal } from "./terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

function columns(): number {
  try {
    return Deno.consoleSize().columns || 80;
  } catch {
    return 80;
  }
}

/** Lines on stderr that are redrawn in place. `lines` gets the spinner's frame and the elapsed time. */
export class Spinner {
  readonly #terminal: Terminal;
  #timer?: ReturnType<typeof setInterval>;
  #linesDrawn = 0;

  constructor(terminal: Terminal, lines: (frame: string, elapsed: string) => string[]) {
    this.#terminal = terminal;
    if (!terminal.canRedraw) return;
    const start = performance.now();
    this.#timer = setInterval(() => {
      const ms = performance.now() - start;
      const drawn = lines(FRAMES[Math.floor(ms / FRAME_MS) % FRAMES.length]!, duration(ms / 1000));
      terminal.writeError(this.#eraser() + drawn.map((line) => clip(line, columns() - 1)).join("\n"));
      this.#linesDrawn = drawn.length;
    }, FRAME_MS);
  }

  #eraser(): string {
    return this.#linesDrawn === 0 ? "" : `\r\x1b[K${"\x1b[A\x1b[K".repeat(this.#linesDrawn - 1)}`;
  }

  stop(): void {
    if (this.#timer !== undefined) clearInterval(this.#timer);
    this.#terminal.writeError(this.#eraser());
    this.#timer = undefined;
    this.#linesDrawn = 0;
  }
}
