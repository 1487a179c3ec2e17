import { listAt, stringAt } from "../../base/text/json.ts";

/** The options of an agent's question, which Claude Code, Codex and OpenCode all give in this form. */
export function optionsOf(question: unknown): { label: string; description?: string }[] {
  return listAt(question, "options").flatMap((option) => {
    const label = stringAt(option, "label");
    return label ? { label, description: stringAt(option, "description") } : [];
  });
}
