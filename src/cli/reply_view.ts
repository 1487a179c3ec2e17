import type { Event } from "../base/event.ts";
import type { StepNews } from "../base/steps.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { Admission } from "../calls/admit.ts";
import type { Answer } from "../calls/ask.ts";
import type { Terminal } from "./terminal.ts";
import type { WorkView } from "./watching/work_view.ts";

/** Shows one ask: on a terminal a spinner, each step, and the reply as it arrives. A pipe gets the reply alone. */
export class ReplyView {
  /** Absent without a terminal, and until its code has loaded, which the agent does not wait for. */
  #work?: WorkView;
  readonly #loading?: Promise<void>;
  /** What is still to be shown. */
  readonly #waiting: ((work: WorkView) => void)[] = [];
  #pauses = 0;
  #stopSpinner?: () => void;
  #isClosed = false;
  readonly #startedAt = performance.now();
  #agent = "";
  #steps?: StepNews;
  #shown = "";

  constructor(readonly terminal: Terminal) {
    this.#spin();
    if (terminal.isOutputTerminal || terminal.isErrorTerminal) this.#loading = this.#load();
  }

  async #load(): Promise<void> {
    this.#work = await (await import("./watching/work_view.ts")).WorkView.open(this.terminal);
    this.#catchUp();
  }

  #spin(): void {
    if (this.#isClosed || this.#pauses > 0) return;
    const lines = (
      frame: string,
      elapsed: string,
    ): string[] => [`${frame} asking ${this.#agent} · ${elapsed}`];
    this.#stopSpinner ??= this.terminal.spin(lines, this.#startedAt);
  }

  #clearSpinner(): void {
    this.#stopSpinner?.();
    this.#stopSpinner = undefined;
  }

  #inTurn(show: (work: WorkView) => void): void {
    if (!this.#loading) return;
    this.#waiting.push(show);
    this.#catchUp();
  }

  #catchUp(): void {
    if (this.#work && this.#pauses === 0) { for (const show of this.#waiting.splice(0)) show(this.#work); }
  }

  /** Leaves the terminal to `work`, such as a prompt: the spinner is cleared, and output is held back meanwhile. */
  async whilePaused<T>(work: () => Promise<T>): Promise<T> {
    await this.#loading;
    this.#clearSpinner();
    if (this.#pauses++ === 0) this.#work?.endText();
    try {
      return await work();
    } finally {
      this.#pauses--;
      this.#spin();
      this.#catchUp();
    }
  }

  readonly onStart = ({ plan }: Admission): void => {
    this.#agent = plan.agent.name;
    this.#inTurn((work) => this.#steps = work.stepsIn(plan.folder));
  };

  /** Shows the tool call that a masked event tells of, where stderr is a terminal. */
  readonly onStep = (event: Event): void => {
    if (!this.terminal.isErrorTerminal) return;
    this.#inTurn((work) => {
      const step = this.#steps?.take(event);
      if (step) work.showStep(step);
      else if (event.kind === "notice") work.showNote(`» ${excerpt(event.text, 200)}`);
      else return;
      this.#spin();
    });
  };

  /** Shows a piece of the reply as it arrives. Undefined in a pipe, which gets only the whole reply. */
  get onText(): ((text: string) => void) | undefined {
    if (!this.terminal.isOutputTerminal) return undefined;
    return (piece) =>
      this.#inTurn((work) => {
        if (piece === "") return;
        this.#clearSpinner();
        work.say(piece);
        this.#shown += piece;
      });
  }

  /** Leaves the cursor at the start of a clean line. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#clearSpinner();
    await this.#loading;
    this.#inTurn((work) => work.endText());
  }

  /** Once the view is closed, prints whatever of the answer has not been seen yet. */
  show({ reply, isJson, footer }: Answer): void {
    if (isJson || !this.terminal.isOutputTerminal) this.terminal.print(reply);
    else if (!this.#shown.includes(plainText(reply).trim())) this.#work!.print(reply);
    const isFooterShown = footer?.split("\n").every((line) => this.#shown.includes(line));
    if (footer && !isFooterShown) this.terminal.writeError(`${footer}\n`);
  }
}
