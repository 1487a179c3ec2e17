// Every pattern runs in linear time: it starts at a fixed word or at the start of a run, and anything
// that could be scanned again from a later start has a bounded length.

import { excerpt } from "./characters.ts";
import { plainText } from "./plain_text.ts";

export const MASK = "[redacted]";
/** How far from the end of a text a secret that was cut short may start. */
const LONGEST_CUT_SECRET = 4096;

/** An escape ends in a letter or digit, but a word starts after it: in JSON, in a URL, or after a colour. */
const ESCAPE = /\\[nrt]|%[\dA-F]{2}|\[[\d;]{0,20}[mK]/;

function atWordStart(start: string, inWord = "\\w"): string {
  return `${start}(?<=(?:^|[^${inWord}]|${ESCAPE.source})${start})`;
}

/** How each kind of key starts, and how it goes on. {@link SHAPES} counts on none being under 15 characters. */
const KEYS: readonly (readonly [start: string, rest: RegExp])[] = [
  [atWordStart("sk-", "A-Za-z0-9"), /[\w-]{16}[\w-]*/],
  [atWordStart("[sr]k_(?:live|test)_"), /\w{16}\w*/],
  ["(?:gh[pousr]|github_pat)_", /\w{20}\w*/],
  ["xox[abprs]-", /[\w-]{10}[\w-]*/],
  ["(?:AKIA|ASIA)", /[A-Z0-9]{16}/],
  ["AIza", /[\w-]{35}/],
  ["(?<!\\d)\\d{8,12}:", /[\w-]{35}[\w-]*/],
  [atWordStart("eyJ", "\\w-"), /[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*/],
  [`${atWordStart("[Bb](?:earer|EARER)")}\\s{1,16}`, /[\w.~+/=-]{16}[\w.~+/=-]*/],
];
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z ]{0,60}-----|$)/;
const WHOLE_SECRETS = new RegExp(
  [PRIVATE_KEY.source, ...KEYS.map(([start, rest]) => start + rest.source)].join("|"),
  "g",
);

const SECRET_NAME = /password|passwd|passphrase|secret|token|(?:api|private|access|secret)[_-]?key/;
const ASSIGNMENT = /\\?["']?[ \t]{0,16}(?::=|[:=](?![:=>]))[ \t]{0,16}/;
/** Quotes may be escaped, or cut off by the end of the text. */
const SHORT_QUOTE = /"(?:[^"\\\n]|\\.){0,512}(?:"|\\?$)|\\"[^"\n]{0,512}(?:"|$)|'[^'\n]{0,512}(?:'|$)/;
const LONG_QUOTE = /\\?"[^"\n]{512}[^"\n]*"?|'[^'\n]{512}[^'\n]*'?/;
const VALUE = new RegExp(`${SHORT_QUOTE.source}|${LONG_QUOTE.source}|\\S+`);
const NAMING = `(?:${SECRET_NAME.source})${ASSIGNMENT.source}`;
/** In `secret: api_token: x`, the second name is not the secret. */
const NAMED_SECRETS = new RegExp(`(${NAMING})(?:[\\w-]{0,20}${NAMING}){0,3}(?:${VALUE.source})`, "gi");

const SECRET_FLAGS = new RegExp(
  `(--(?:[a-z]{1,20}-)?(?:${SECRET_NAME.source}) )(?!-)(?:${VALUE.source})`,
  "gi",
);
const URL_PASSWORDS = /(:\/\/[^\s:@/]{0,256}:)[^\s/]{1,256}@/g;
const BASIC_CREDENTIALS = /(authorization:[ \t]{0,16}basic[ \t]{1,16})\S+/gi;

const ANY_SECRET_NAME = new RegExp(SECRET_NAME.source, "i");

/** Compiling the patterns takes 2 ms, so each waits for a text with a sign that all of its matches have. */
const SHAPES: readonly (readonly [sign: RegExp, pattern: RegExp, replacement: string])[] = [
  [/[\w.~+/=-]{15}|PRIVATE KEY/, WHOLE_SECRETS, MASK],
  [/:\/\//, URL_PASSWORDS, `$1${MASK}@`],
  [/authorization:/i, BASIC_CREDENTIALS, `$1${MASK}`],
  [ANY_SECRET_NAME, SECRET_FLAGS, `$1${MASK}`],
  [ANY_SECRET_NAME, NAMED_SECRETS, `$1${MASK}`],
];

function maskShapes(text: string): string {
  for (const [sign, pattern, replacement] of SHAPES) {
    if (sign.test(text)) text = text.replace(pattern, replacement);
  }
  return text;
}

/** Replaces what looks like a key, token or password. A safety net: it knows shapes, not secrets. */
export function maskSecrets(text: string): string {
  if (!text.includes("\x1b")) return maskShapes(text);
  // Colours can part a name from its value, so a text that has a secret loses them.
  const plain = plainText(text);
  const masked = maskShapes(plain);
  return masked === plain ? maskShapes(text) : masked;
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
  const starts = KEYS.map(([start]) => start).join("|");
  const urlPassword = /(?<=:\/\/[^\s:@/[]{0,256}:)(?!\d{1,5}\W?$)[^\s/]{1,256}/;
  const cutSecret = new RegExp(`(?:(?:${starts})[\\w.~+/=-]+|${urlPassword.source})$`);
  const from = Math.max(0, text.length - LONGEST_CUT_SECRET);
  return text.slice(0, from) + text.slice(from).replace(cutSecret, MASK);
}
