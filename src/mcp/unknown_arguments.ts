import { excerpt } from "../base/text/characters.ts";
import { likelyName } from "../base/text/likely_name.ts";

/** What other servers call an argument, and its names here. */
const SYNONYMS: ReadonlyMap<string, readonly string[]> = new Map(Object.entries({
  prompt: ["message", "question"],
  message: ["question"],
  question: ["message"],
  jobId: ["task"],
}));

/**
 * Clients add these to a tool's schema themselves, and may send them on: Gemini CLI the first to every tool, and
 * Cursor the second to a tool that takes nothing.
 */
const ADDED_BY_CLIENTS = ["wait_for_previous", "random_string"];

function likelyArgument(name: string, known: readonly string[]): string | undefined {
  const parts = (text: string): string[] => text.split(/_|(?=[A-Z])/).map((part) => part.toLowerCase());
  const holds = (whole: string, part: string): boolean =>
    parts(part).every((at) => parts(whole).includes(at));
  return SYNONYMS.get(name)?.find((other) => known.includes(other)) ?? likelyName(name, known) ??
    known.find((other) => holds(other, name) || holds(name, other));
}

/** What is wrong, if a tool that takes `known` was given others. Dropping one would do what the caller did not ask. */
export function unknownArguments(given: readonly string[], known: readonly string[]): string | undefined {
  const unknown = given.filter((name) => !known.includes(name) && !ADDED_BY_CLIENTS.includes(name));
  if (unknown.length === 0) return undefined;
  const complaints = unknown.slice(0, 5).map((name) => {
    const shown = excerpt(name, 40);
    const likely = likelyArgument(shown, known);
    return `"${shown}" is not an argument of this tool.${likely ? ` Did you mean "${likely}"?` : ""}`;
  });
  return `${complaints.join(" ")} It takes ${known.join(", ") || "no arguments"}.`;
}
