import { randomInt, timingSafeEqual } from "node:crypto";
import { randomHex } from "../../base/text/short_ids.ts";
import { sha256 } from "../../base/text/sha256.ts";

export const MAX_ATTEMPTS = 3;

/** Without the characters that are easily mistaken for each other. */
const ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ";
const SHAPE = new RegExp(`^[${ALPHABET}]{8}$`);

/** All that is kept of a code. */
export interface CodeHash {
  readonly salt: string;
  readonly code_hash: string;
}

/** As `XXXX-XXXX`, however it was typed, or undefined if it cannot be a code. */
export function parseCode(typed: string): string | undefined {
  const bare = typed.toUpperCase().replace(/[^A-Z0-9]/g, "");
  return SHAPE.test(bare) ? `${bare.slice(0, 4)}-${bare.slice(4)}` : undefined;
}

export function newCode(): { readonly code: string; readonly hash: CodeHash } {
  const code = parseCode(Array.from({ length: 8 }, () => ALPHABET[randomInt(ALPHABET.length)]).join(""))!;
  const salt = randomHex(32);
  return { code, hash: { salt, code_hash: sha256(`${salt}:${code}`) } };
}

export function isRightCode(code: string, { salt, code_hash = "" }: Partial<CodeHash>): boolean {
  const encoder = new TextEncoder();
  const [given, kept] = [encoder.encode(sha256(`${salt}:${code}`)), encoder.encode(code_hash)];
  return given.length === kept.length && timingSafeEqual(given, kept);
}
