import { clipStart } from "../base/text/characters.ts";
import { closesFence, type Fence, lexFence } from "../base/text/markdown.ts";
import { type CallOutput, CUT_NOTICE } from "../calls/call_outputs.ts";
import { ProseDraft } from "./prose_parts.ts";
import type { PageLine, StepRow, WorkItem } from "./talk_wire.ts";
import { LONGEST_LINE } from "./transcript.ts";

/** The first place from `at` on where a cut parts no paragraph and no block of code. */
function breakAfter(markdown: string, at: number): number {
  if (markdown.slice(0, at).trim() === "") return 0;
  let fence: Fence | undefined;
  let end = 0;
  for (const line of markdown.split("\n")) {
    end += line.length + 1;
    if (!fence && end >= at && line.trim() === "") break;
    fence = fence ? (closesFence(fence, line) ? undefined : fence) : lexFence(line);
  }
  return Math.min(end, markdown.length);
}

/** What one page has been told of a call's steps and steers, and of the text between them. */
export class CallWork {
  readonly #states = new Map<number, StepRow["state"]>();
  readonly #steers = new Set<number>();
  readonly #texts = new Map<number, ProseDraft>();

  constructor(readonly steerLine: (id: string) => PageLine | undefined) {}

  /** The text that follows the step or steer at `seq`. */
  #text(seq: number, text: string): WorkItem[] {
    const key = seq + 0.5;
    if (!this.#texts.has(key) && text.trim() === "") return [];
    const draft = this.#texts.get(key) ?? new ProseDraft();
    this.#texts.set(key, draft);
    const end = clipStart(text, LONGEST_LINE);
    const patch = draft.patchTo((end === text ? text : `…${end}`).toWellFormed());
    return patch ? [{ key, patch }] : [];
  }

  #step({ seq, step: { line, state } }: CallOutput["steps"][number]): WorkItem[] {
    if (this.#states.get(seq) === state) return [];
    this.#states.set(seq, state);
    return [{ key: seq, step: { seq, line, state } }];
  }

  #steer({ seq, id }: CallOutput["steers"][number]): WorkItem[] {
    const steer = this.#steers.has(seq) ? undefined : this.steerLine(id);
    if (!steer) return [];
    this.#steers.add(seq);
    return [{ key: seq, steer }];
  }

  /** The items that are new or have changed. */
  news({ text, steps, steers, isCut }: CallOutput): WorkItem[] {
    const items: WorkItem[] = [];
    let [last, from] = [0, 0];
    for (const entry of [...steps, ...steers].sort((a, b) => a.seq - b.seq)) {
      const isStep = "step" in entry;
      const next = isStep ? entry.at : steps.find(({ seq }) => seq > entry.seq)?.at;
      const said = text.slice(from, next);
      // A steer can come in the middle of a word.
      const to = isStep ? entry.at : from + breakAfter(said, Math.max(0, entry.at - from));
      items.push(
        ...this.#text(last, text.slice(from, to)),
        ...isStep ? this.#step(entry) : this.#steer(entry),
      );
      [last, from] = [entry.seq, to];
    }
    return [...items, ...this.#text(last, text.slice(from) + (isCut ? `\n\n(${CUT_NOTICE})` : ""))];
  }
}
