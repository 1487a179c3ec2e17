import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import type { Choice } from "../store/question_request.ts";

function slug(label: string): string {
  const trimmed = (text: string): string => text.replace(/^-|-$/g, "");
  const words = trimmed(label.normalize("NFC").toLowerCase().replace(/[^\p{L}\p{Nd}]+/gu, "-"));
  return trimmed([...words].slice(0, 32).join(""));
}

/** Reads `id=Label`, or a label alone. What stands before `=` is part of the label unless it could be an id. */
function readChoice(text: string): Choice {
  const [, given, rest] = /^\s*([\w.:-]{1,32})\s*=([^]*)$/.exec(text) ?? [];
  const label = (rest ?? text).trim().replace(/\s*[\r\n]\s*/g, " ");
  const id = given ?? slug(label);
  if (id !== "") return { id, label };
  const example = `yes=${excerpt(label, 40) || "Yes"}`;
  throw new HailError("usage", `the choice "${excerpt(text, 40)}" needs an id. Write it as in ${example}.`);
}

/** Throws a `usage` error for a style that names no choice, or a choice with two. */
export function readChoices(
  texts: readonly string[],
  primary: readonly string[] = [],
  danger: readonly string[] = [],
): Choice[] {
  const choices = texts.map(readChoice);
  const ids = choices.map(({ id }) => id);
  const unknown = [...primary, ...danger].find((id) => !ids.includes(id));
  if (unknown !== undefined) {
    const known = ids.join(", ") || "none";
    throw new HailError("usage", `no choice has the id "${excerpt(unknown, 40)}". The ids are: ${known}.`);
  }
  const both = primary.find((id) => danger.includes(id));
  if (both !== undefined) {
    throw new HailError("usage", `"${both}" cannot be both primary and danger. Keep one.`);
  }
  return choices.map((choice) => {
    const style = primary.includes(choice.id) ? "primary" : danger.includes(choice.id) ? "danger" : undefined;
    return { ...choice, style };
  });
}
