// Rules for the texts and ids that a caller gives.

import { excerpt } from "../base/text/characters.ts";
import { type IdPrefix, isId } from "./ids.ts";
import { Refusal } from "./refusal.ts";

/** Returns the text, trimmed. */
export function requireText(name: string, text: string): string {
  if (text.trim() === "") throw new Refusal("invalid_args", `${name} is blank. Fill it in.`);
  return text.trim();
}

export function requireId(name: string, prefix: IdPrefix, id: string): void {
  if (isId(prefix, id)) return;
  throw new Refusal(
    "invalid_args",
    `${name} "${excerpt(id, 60)}" is not an id. Copy it exactly, as in ${prefix}-20260102T150405-0a1b2c3d.`,
  );
}

export function requireCount(name: string, count: number): void {
  if (count < 1) throw new Refusal("invalid_args", `${name} is ${count}. Give 1 or more.`);
}

/** What is wrong with the id that a caller chose for a project, device or harness, if anything. */
export function slugProblem(name: string, slug: string): string | undefined {
  if (/^[a-z][a-z0-9-]{1,63}$/.test(slug)) return undefined;
  return `${name} cannot be "${excerpt(slug, 70)}". Use 2 to 64 of a-z, 0-9 and -, starting with a letter.`;
}

export function requireSlug(name: string, slug: string): void {
  const problem = slugProblem(name, slug);
  if (problem) throw new Refusal("invalid_args", problem);
}

export function withoutBlanks(texts: readonly string[]): string[] {
  return texts.map((text) => text.trim()).filter(Boolean);
}
