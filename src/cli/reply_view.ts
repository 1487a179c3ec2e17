import { plainText } from "../base/text/plain_text.ts";
import type { Admission } from "../calls/admit.ts";
import type { Answer } from "../calls/ask.ts";
import type { Terminal } from "./terminal.ts";

/** Shows one ask: on a terminal a spinner and then the reply as it arrives, in a pipe the reply alone. */
export class ReplyView {
  #stopSpinner: () => void;
  #agent = "";
  #shown = "";
  /** The text that came while the view was paused. */
  #held?: string[];

  constructor(readonly terminal: Terminal) {
    this.#stopSpinner = this.#spin();
  }

  #spin(): () => void {
    return this.terminal.spin((frame, elapsed) => [`${frame} asking ${this.#agent} · ${elapsed}`]);
  }

  /** Leaves the terminal to `work`, such as a prompt: the spinner is cleared, and output is held back meanwhile. */
  async whilePaused<T>(work: () => Promise<T>): Promise<T> {
    this.close();
    const held = this.#held = [];
    try {
      return await work();
    } finally {
      this.#held = undefined;
      if (this.#shown === "") this.#stopSpinner = this.#spin();
      this.onText?.(held.join(""));
    }
  }

  readonly onStart = ({ plan }: Admission): void => void (this.#agent = plan.agent.name);

  /** Shows a piece of the reply as it arrives. Undefined in a pipe, which gets only the whole reply. */
  get onText(): ((text: string) => void) | undefined {
    if (!this.terminal.isOutputTerminal) return undefined;
    return (piece) => {
      if (this.#held) return void this.#held.push(piece);
      const text = this.#shown === "" ? piece.replace(/^\n+/, "") : piece;
      if (text === "") return;
      this.#stopSpinner();
      this.terminal.stream(text);
      this.#shown += text;
    };
  }

  /** Leaves the cursor at the start of a clean line. */
  close(): void {
    this.#stopSpinner();
    this.terminal.endLine();
  }

  /** Prints whatever of the answer has not been seen yet. */
  show({ reply, footer }: Answer): void {
    if (this.#shown === "" || !this.#shown.includes(plainText(reply).trim())) this.terminal.print(reply);
    const isFooterShown = footer?.split("\n").every((line) => this.#shown.includes(line));
    if (footer && !isFooterShown) this.terminal.writeError(`${footer}\n`);
  }
}
