import type { Prompt } from "../parts.ts";
import { Editor } from "./editor.ts";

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
