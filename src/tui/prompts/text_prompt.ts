import type { Prompt, Stage } from "../parts.ts";
import { Editor } from "./editor.ts";

/** Asks for a text. Until `submit` has succeeded it is kept under `draft`, so that Esc or a refusal loses nothing. */
export function textPrompt(
  { drafts }: Stage,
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
