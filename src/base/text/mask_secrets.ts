import { excerpt } from "./characters.ts";
import { plainText, TERMINAL_CONTROL } from "./plain_text.ts";
import { findPrefixedKeys } from "./secrets/key_shapes.ts";
import { findKnownSecrets } from "./secrets/known_secrets.ts";
import { findNamedValues } from "./secrets/named_values.ts";
import { findPlacedValues } from "./secrets/placed_values.ts";
import { findPrivateKeys } from "./secrets/private_keys.ts";
import {
  hasSignOfKnownSecret,
  hasSignOfNamedValue,
  hasSignOfPlacedValue,
  hasSignOfPrefixedKey,
  hasSignOfPrivateKey,
} from "./secrets/signs.ts";
import type { SecretFinder, SecretSpan } from "./secrets/span.ts";

export const MASK = "[redacted]";
/** How far from the end of a text a secret that was cut short may start. */
const LONGEST_CUT_SECRET = 8192;

/** A finder reads a whole text only if that has its sign. A secret that was cut short may not have it yet. */
export const FINDERS: readonly {
  readonly hasSign: (text: string) => boolean;
  readonly find: SecretFinder;
}[] = [
  { hasSign: hasSignOfKnownSecret, find: findKnownSecrets },
  { hasSign: hasSignOfPrivateKey, find: findPrivateKeys },
  { hasSign: hasSignOfPrefixedKey, find: findPrefixedKeys },
  { hasSign: hasSignOfPlacedValue, find: findPlacedValues },
  { hasSign: hasSignOfNamedValue, find: findNamedValues },
];

/** Spans that overlap get one mask. */
function withMasks(text: string, spans: SecretSpan[]): string {
  let [masked, position] = ["", 0];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= position) masked += text.slice(position, start) + MASK;
    position = Math.max(position, end);
  }
  return masked + text.slice(position);
}

function maskWhole(text: string): string {
  const finders = FINDERS.filter(({ hasSign }) => hasSign(text));
  return finders.length === 0 ? text : withMasks(text, finders.flatMap(({ find }) => find(text, false)));
}

/** Replaces the secrets that this process knows, and literals that look like a key, token or password. */
export function maskSecrets(text: string): string {
  if (!TERMINAL_CONTROL.test(text)) return maskWhole(text);
  // Colours and controls can part a secret, or a name from its value, so a text that has a secret loses them.
  const plain = plainText(text);
  const masked = maskWhole(plain);
  return masked === plain ? maskWhole(text) : masked;
}

/** The start of a text as one clean line. It is cut last, since half a secret no longer looks like one. */
export function maskedExcerpt(text: string, limit: number): string {
  return excerpt(maskSecrets(plainText(text)), limit);
}

/** The same for the end of a text, where a program says why it failed. */
export function maskedEnd(text: string, limit: number): string {
  return excerpt(maskSecrets(plainText(text)).trimEnd().slice(-limit), limit);
}

/** For a text that is not whole: masks its end if that could have grown into a secret. It masks nothing else. */
export function maskCutSecret(text: string): string {
  const end = text.slice(-LONGEST_CUT_SECRET);
  const spans = FINDERS.flatMap(({ find }) => find(end, true)).filter((span) => span[1] === end.length);
  return text.slice(0, text.length - end.length) + withMasks(end, spans);
}

/** For a text that is still growing: leaves out the same end, which shows once it is whole and can be judged. */
export function withoutCutSecret(text: string): string {
  const masked = maskCutSecret(text);
  return masked === text ? text : masked.slice(0, -MASK.length);
}

/** Telegram's, Discord's and ntfy's. Looser than the journal's mask, since it is only for settings and arguments. */
const BOT_TOKENS =
  /(?<!\d)\d{5,}:[\w-]{10,}|(?<![\w-])[\w-]{20,}\.[\w-]{5,7}\.[\w-]{20,}|\btk_[a-z0-9]{20,}/g;

/** For an error that quotes a value, which may be a token that was pasted in the wrong place. */
export function withoutBotTokens(text: string): string {
  return text.replace(BOT_TOKENS, MASK);
}

export function holdsBotToken(text: string): boolean {
  return withoutBotTokens(text) !== text;
}
