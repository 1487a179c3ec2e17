// Cheap looks that tell whether a finder has anything to do. They compile no pattern and build no table, so
// ordinary text pays next to nothing. Each may say yes too often, but never no where its finder would find something.

import { SECRET_WORDS } from "./secret_names.ts";

/** No key that is known by its shape alone is shorter. */
const SHORTEST_KEY = 15;

const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** Whether the text has `length` characters with no space or line end among them, or `withDigit` that hold a digit. */
export function hasWordOf(text: string, length: number, withDigit = length): boolean {
  for (let at = 0, start = 0, needed = length; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 32 || code === 10) {
      start = at + 1;
      needed = length;
      continue;
    }
    if (isDigit(code)) needed = withDigit;
    if (at + 1 - start >= needed) return true;
  }
  return false;
}

export const hasSignOfKnownSecret = (text: string): boolean => hasWordOf(text, 16, 8);
export const hasSignOfPrivateKey = (text: string): boolean => text.includes("PRIVATE KEY");
export const hasSignOfPrefixedKey = (text: string): boolean => hasWordOf(text, SHORTEST_KEY);

/** A row of placed_values.ts whose match can lack a long word must have one of these in it. */
const PLACING_WORDS = [
  "://",
  "authorization",
  "bearer",
  "cookie",
  "curl",
  "docker login",
  "identified ",
  "mariadb",
  "mysql",
  "password ",
  "redis-cli",
  "sshpass",
];

export function hasSignOfPlacedValue(text: string): boolean {
  if (hasWordOf(text, SHORTEST_KEY)) return true;
  const lowerCase = text.toLowerCase();
  return PLACING_WORDS.some((word) => lowerCase.includes(word));
}

const NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-";
/** What the links in named_values.ts start with, after any blanks. */
const LINK_STARTS = ":=?>\\\"'`*";
/** The links that may start with anything else: those of a flag, a Dockerfile and a Kubernetes variable. */
const LINK_WORDS = ["--", "env ", "value"];

/** The position after at most `most` of `characters`. */
function skip(text: string, from: number, characters: string, most: number): number {
  let at = from;
  while (at < text.length && at - from < most && characters.includes(text[at]!)) at++;
  return at;
}

export function hasSignOfNamedValue(text: string): boolean {
  const lowerCase = text.toLowerCase();
  return SECRET_WORDS.some((word) => {
    let at = lowerCase.indexOf(word);
    if (at >= 0 && LINK_WORDS.some((link) => lowerCase.includes(link))) return true;
    for (; at >= 0; at = lowerCase.indexOf(word, at + 1)) {
      const nameEnd = skip(lowerCase, at + word.length, NAME_CHARACTERS, 30);
      const next = lowerCase[skip(lowerCase, nameEnd, " \t", 40)];
      if (next !== undefined && LINK_STARTS.includes(next)) return true;
    }
    return false;
  });
}
