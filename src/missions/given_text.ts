import { Refusal } from "./refusal.ts";

/** The text without the space around it. `wanted` continues "Give". */
export function nonBlank(text: string, name: string, wanted: string): string {
  const trimmed = text.trim();
  if (trimmed === "") throw new Refusal("invalid_args", `${name} is blank. Give ${wanted}.`);
  return trimmed;
}

export function withoutBlanks(texts: readonly string[] = []): string[] {
  return texts.map((text) => text.trim()).filter(Boolean);
}
