/**
 * What a name says of its value. A `password` may be any text, a `token` is never a plain word, and a `key` is a
 * secret only if it is long and random, since most keys are those of maps.
 */
export type SecretKind = "password" | "token" | "key";

/** Every name of a secret has one of these in it. */
export const SECRET_WORDS: readonly string[] =
  "pass pwd _pw secret token key credential auth cookie salt pepper mnemonic phrase _pat".split(" ");

export function hasSecretWord(text: string): boolean {
  const lowerCase = text.toLowerCase();
  return SECRET_WORDS.some((word) => lowerCase.includes(word));
}

/** The first row that matches a name, written as lower-case words with `_` between them, gives its kind. */
const kinds = (): readonly (readonly [name: RegExp, kind: SecretKind | undefined])[] => [
  [
    /(?:^|_)(?:public|pub|publishable|site|cache|sort|partition|idempotency|object|row|gpg|s3)_?key$/,
    undefined,
  ],
  [/(?:^|_)(?:page|next|continuation|sync|cancel|cancellation|progress|resume)_token$/, undefined],
  [
    /_(?:id|ids|name|names|file|path|dir|url|uri|env|var|type|kind|prefix|header|field|label|arn|ref|sock|format|algorithm|method|mode|version|pattern|regex|re|chars|fingerprint|hash|digest|sha\d*|at|time|length|size)$/,
    undefined,
  ],
  [
    /(?:password|passwd|passphrase|(?:seed|recovery)_phrase|(?:wallet|seed)_mnemonic|(?:db|smtp|mail|sql|redis|admin|root|user|ssh|ftp|auth)_?(?:pass|pwd|pw))\d?$/,
    "password",
  ],
  [
    /(?:secret|token|(?:api|access|private|secret|auth|master|signing|encryption)_?key|(?:^|_)(?:pass|pwd))\d?$/,
    "token",
  ],
  [/(?:^|_)(?:password|secret|token|api_?key)s?(?:_|$)|_(?:key|pw|pat)(?:_\d+|_data)?$/, "key"],
  [/(?:^|_)(?:credentials?|auth|cookie|salt)$/, "key"],
];

export function secretKindOf(name: string): SecretKind | undefined {
  const words = name.replace(/([a-z\d])([A-Z])/g, "$1_$2").replace(/[.-]/g, "_").toLowerCase();
  if (name === "KEY") return "key";
  if (/^[A-Z\d_]+_(?:PASS|PWD|PW|SECRET|SALT|PEPPER)$|^MNEMONIC$/.test(name)) return "password";
  return kinds().find(([pattern]) => pattern.test(words))?.[1];
}
