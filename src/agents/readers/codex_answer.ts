/** Picks the answer out of the messages of Codex's turns. Not every model gives its messages a phase. */
export class CodexAnswer {
  /** What no later message replaces. */
  readonly parts: string[] = [];
  /** The last message without a phase, which is the answer unless more work follows. */
  #candidate = "";
  /** True while all that was said since the last tool call is commentary. */
  hasOnlyCommentary = false;

  add(text: string, phase: unknown): void {
    if (text.trim() === "") return;
    this.hasOnlyCommentary = phase === "commentary" && this.parts.length === 0 && this.#candidate === "";
    if (phase === "commentary") return;
    if (typeof phase === "string") this.#addPart(text);
    this.#candidate = typeof phase === "string" ? "" : text;
  }

  noteToolCall(): void {
    this.#candidate = "";
    this.hasOnlyCommentary = false;
  }

  /** For when the model had finished, and something prompts it again. */
  keep(): void {
    if (this.#candidate !== "") this.#addPart(this.#candidate);
    this.#candidate = "";
  }

  /** A model that is prompted again may only repeat itself. */
  #addPart(text: string): void {
    if (text !== this.parts.at(-1)) this.parts.push(text);
  }
}
