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
    if (typeof phase === "string") this.parts.push(text);
    this.#candidate = typeof phase === "string" ? "" : text;
  }

  noteToolCall(): void {
    this.#candidate = "";
    this.hasOnlyCommentary = false;
  }

  /** For when the model had finished, and something prompts it again. */
  keep(): void {
    if (this.#candidate !== "") this.parts.push(this.#candidate);
    this.#candidate = "";
  }
}
