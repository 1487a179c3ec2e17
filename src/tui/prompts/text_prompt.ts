import type { Prompt, ScreenContext } from "../parts.ts";
import { Editor } from "./editor.ts";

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
