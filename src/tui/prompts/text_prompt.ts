import { GRAPHEMES, type Size, type StyledLine } from "../drawing/lines.ts";
import { wrap } from "../drawing/paragraphs.ts";
import type { Key } from "../keys.ts";
import type { Prompt, ScreenContext } from "../parts.ts";

/** How much is wrapped on each side of the cursor, however much was pasted. */
const NEARBY = 2000;

/** Text that is being typed, with a shell's keys for editing it. */
export class Editor {
  #at: number;

  constructor(public text = "") {
    this.#at = text.length;
  }

  #previous(): number {
    return GRAPHEMES.segment(this.text).containing(this.#at - 1)?.index ?? 0;
  }

  #next(): number {
    const found = GRAPHEMES.segment(this.text).containing(this.#at);
    return found ? found.index + found.segment.length : this.#at;
  }

  #lineStart(): number {
    return this.text.slice(0, this.#at).lastIndexOf("\n") + 1;
  }

  #lineEnd(): number {
    return `${this.text}\n`.indexOf("\n", this.#at);
  }

  #wordStart(): number {
    const before = this.text.slice(0, this.#at).trimEnd();
    return Math.max(before.lastIndexOf(" "), before.lastIndexOf("\n")) + 1;
  }

  #replace(from: number, to: number, text = ""): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.#at = from + text.length;
  }

  take({ name, text }: Key): void {
    const at = this.#at;
    if (text !== undefined) this.#replace(at, at, text);
    else if (name === "alt-enter" || name === "ctrl-j") this.#replace(at, at, "\n");
    else if (name === "backspace") this.#replace(this.#previous(), at);
    else if (name === "delete") this.#replace(at, this.#next());
    else if (name === "ctrl-w") this.#replace(this.#wordStart(), at);
    else if (name === "ctrl-u") this.#replace(0, at);
    else if (name === "ctrl-k") this.#replace(at, this.#lineEnd());
    else if (name === "left") this.#at = this.#previous();
    else if (name === "right") this.#at = this.#next();
    else if (name === "home" || name === "ctrl-a") this.#at = this.#lineStart();
    else if (name === "end" || name === "ctrl-e") this.#at = this.#lineEnd();
  }

  /** The rows around the cursor. */
  lines({ columns, rows }: Size): StyledLine[] {
    const [at, next] = [this.#at, this.#next()];
    const under = this.text.slice(at, next).replace("\n", "");
    const above = this.text.slice(Math.max(0, at - NEARBY), at).split("\n");
    const below = this.text.slice(at + under.length, at + NEARBY).split("\n");
    const current = [{ text: above.pop()! }, { text: under || " ", inverse: true }, { text: below.shift()! }];
    const all = [...above.map((text) => [{ text }]), current, ...below.map((text) => [{ text }])]
      .flatMap((spans) => wrap({ spans }, columns));
    const top = Math.max(0, all.findIndex((line) => line.some(({ inverse }) => inverse)) - rows + 1);
    return all.slice(top, top + rows);
  }
}

/** Asks for a text. Until `submit` has succeeded it is kept under `draft`, so that Esc or a refusal loses nothing. */
export function textPrompt(
  { drafts }: ScreenContext,
  { title, draft }: { title: string; draft: string },
  submit: (text: string) => void | Promise<void>,
): Prompt {
  const editor = new Editor(drafts.get(draft));
  async function finish(): Promise<void> {
    drafts.delete(draft);
    try {
      await submit(editor.text);
    } catch (error) {
      drafts.set(draft, editor.text);
      throw error;
    }
  }
  return {
    mode: "INSERT",
    title,
    hints: [["enter", "send"], ["ctrl-j", "new line"], ["esc", "back"]],
    lines: (room) => editor.lines(room),
    take(key) {
      if (key.name === "enter") return editor.text.trim() === "" ? undefined : finish;
      editor.take(key);
      drafts.set(draft, editor.text);
    },
  };
}

export function searchPrompt(search: (text: string) => void): Prompt {
  const editor = new Editor();
  return {
    mode: "SEARCH",
    title: "Search every thread",
    hints: [["enter", "search"], ["esc", "back"]],
    lines: (room) => editor.lines(room),
    take(key) {
      if (key.name === "enter") return () => search(editor.text.trim());
      editor.take(key);
    },
  };
}
