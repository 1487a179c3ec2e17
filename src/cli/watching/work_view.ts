import { signedStep, StepNews, type StepsFolder, type ToolStep } from "../../base/steps.ts";
import { clip } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { quoteImitations } from "../../base/text/quoting.ts";
import type { Terminal } from "../terminal.ts";
import type { MarkdownStream } from "./markdown_stream.ts";
import { DIM, FAILURE, styled } from "./styles.ts";

/** Writes an agent's text to stdout, rendered if that is a terminal, and its steps to stderr in between. */
export class WorkView {
  /** The running step whose line is the last on the screen. */
  #lastStep?: ToolStep;
  /** On a screen, the blank lines before a text depend on what stands above it. */
  #above: "nothing" | "step" | "text" = "nothing";
  /** Whether a step has ended a line of the text, whose own newline is yet to come. */
  #isNewlineEarly = false;

  private constructor(readonly terminal: Terminal, private readonly markdown?: MarkdownStream) {}

  /** Without styles, the marks are all that shows emphasis, so the text stays as it is. */
  static async open(terminal: Terminal, hasText = true): Promise<WorkView> {
    if (!hasText || !terminal.isOutputTerminal || !terminal.hasStyles) return new WorkView(terminal);
    const { MarkdownStream } = await import("./markdown_stream.ts");
    return new WorkView(terminal, new MarkdownStream(() => terminal.columns));
  }

  /** Finds the steps to show among the events of a call that runs in `folder`. */
  stepsIn(folder: StepsFolder | undefined): StepNews {
    return new StepNews(folder);
  }

  say(piece: string): void {
    const isStart = this.terminal.isOutputTerminal && this.#above !== "text";
    const text = plainText(piece).replace(isStart ? /^\n+/ : this.#isNewlineEarly ? /^\n/ : /^/, "");
    this.#isNewlineEarly &&= piece === "";
    if (text === "") return;
    if (isStart && this.#above === "step") this.terminal.stream("\n");
    [this.#above, this.#lastStep] = ["text", undefined];
    this.terminal.stream(this.markdown?.push(text) ?? text);
  }

  /** `agent` is named where the step may be another's than the text around it. */
  showStep(step: ToolStep, agent?: string): void {
    const isRunning = step.state === "running";
    const line = step === this.#lastStep
      ? `  ✗ ${step.state}`
      : signedStep(agent ? { ...step, line: `${agent}: ${step.line}` } : step);
    const { isErrorTerminal, columns } = this.terminal;
    // A step that went badly says so at the end of its line.
    this.showNote(isErrorTerminal && isRunning ? clip(line, columns) : line, isRunning ? DIM : FAILURE);
    if (isErrorTerminal && isRunning) this.#lastStep = step;
  }

  /** A line of its own on stderr, which must be plain text. */
  showNote(line: string, style = DIM): void {
    const { terminal } = this;
    this.endText();
    terminal.note(styled(line, terminal.isErrorTerminal && terminal.hasStyles ? [style] : []));
    if (terminal.isErrorTerminal) this.#above = "step";
  }

  /** Writes what is held back, and leaves the cursor at the start of a line, for whatever is written next. */
  endText(): void {
    this.terminal.stream(this.markdown?.flush() ?? "");
    this.#isNewlineEarly ||= this.terminal.isMidLine;
    this.terminal.endLine();
    this.#lastStep = undefined;
  }

  /** Writes a text that has come whole. */
  print(text: string): void {
    this.say(text);
    this.endText();
  }

  /** Writes one of several whole texts. A line that would be shown as one of their headings is quoted. */
  printAmong(headings: RegExp, text: string): void {
    const { terminal, markdown } = this;
    const plain = plainText(text).replace(/^\n+/, "");
    terminal.stream(quoteImitations(markdown ? markdown.push(plain) + markdown.flush() : plain, headings));
    terminal.endLine();
  }
}
