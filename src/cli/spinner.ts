import { duration } from "../base/text/times.ts";
import type { Terminal } from "./terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Lines on stderr that are redrawn in place. `lines` gets the spinner's frame and the elapsed time. */
export class Spinner {
  readonly #terminal: Terminal;
  #timer?: ReturnType<typeof setInterval>;

  constructor(terminal: Terminal, lines: (frame: string, elapsed: string) => string[]) {
    this.#terminal = terminal;
    if (!terminal.canRedraw) return;
    const start = performance.now();
    this.#timer = setInterval(() => {
      const ms = performance.now() - start;
      terminal.draw(lines(FRAMES[Math.floor(ms / FRAME_MS) % FRAMES.length]!, duration(ms / 1000)));
    }, FRAME_MS);
  }

  stop(): void {
    if (this.#timer !== undefined) clearInterval(this.#timer);
    this.#timer = undefined;
    this.#terminal.draw([]);
  }
}
