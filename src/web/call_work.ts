import { clipStart } from "../base/text/characters.ts";
import { type CallOutput, CUT_NOTICE } from "../calls/call_outputs.ts";
import { ProseDraft } from "./prose_parts.ts";
import type { StepRow, WorkItem } from "./talk_wire.ts";
import { LONGEST_LINE } from "./transcript.ts";

/** What one page has been told of a call's steps, and of the text between them. */
export class CallWork {
  readonly #states = new Map<number, StepRow["state"]>();
  readonly #texts = new Map<number, ProseDraft>();

  /** The text that follows the step at `seq`. */
  #text(seq: number, text: string): WorkItem[] {
    const key = seq + 0.5;
    if (!this.#texts.has(key) && text.trim() === "") return [];
    const draft = this.#texts.get(key) ?? new ProseDraft();
    this.#texts.set(key, draft);
    const end = clipStart(text, LONGEST_LINE);
    const patch = draft.patchTo((end === text ? text : `…${end}`).toWellFormed());
    return patch ? [{ key, patch }] : [];
  }

  /** The items that are new or have changed. */
  news({ text, steps, isCut }: CallOutput): WorkItem[] {
    const textUpTo = (next: number, from = 0): string =>
      text.slice(from, steps[next]?.at) + (isCut && next === steps.length ? `\n\n(${CUT_NOTICE})` : "");
    const items = this.#text(0, textUpTo(0));
    for (const [i, { at, seq, step: { line, state } }] of steps.entries()) {
      if (this.#states.get(seq) !== state) items.push({ key: seq, step: { seq, line, state } });
      this.#states.set(seq, state);
      items.push(...this.#text(seq, textUpTo(i + 1, at)));
    }
    return items;
  }
}
