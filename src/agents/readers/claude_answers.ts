import { BoundedText } from "./reader.ts";

/** With its input closed, Claude Code holds a turn's result back until its subagents are done. */
const RECENT_ANSWERS = 16;

/**
 * The reply of a call of Claude Code: each text with which the model meant to end, in order. A Stop hook, a steer or a
 * background task makes it go on after one, and its `result` holds only the last block of the last message.
 */
export class ClaudeAnswers {
  readonly #all = new BoundedText();
  #recent: string[] = [];
  /** What the model has said since its last tool call or answer. */
  #draft = "";

  get text(): string {
    return this.#all.text;
  }

  /** `isContinuation`: the text takes up a message that was cut off, perhaps in the middle of a word. */
  add(text: string, isContinuation: boolean): void {
    this.#draft += (this.#draft === "" || isContinuation ? "" : "\n\n") + text;
  }

  dropDraft(): void {
    this.#draft = "";
  }

  /** Makes the draft an answer. A `result` that no message has shown takes its place. */
  commit(result = ""): void {
    const words = result.trim();
    const isKnown = this.#draft.includes(words) || this.#recent.some((answer) => answer.includes(words));
    const answer = isKnown ? this.#draft : result;
    this.#draft = "";
    if (answer.trim() === "" || answer === this.#recent.at(-1)) return;
    this.#all.append(this.text === "" ? answer : `\n\n${answer}`);
    this.#recent = [...this.#recent.slice(1 - RECENT_ANSWERS), answer];
  }
}
