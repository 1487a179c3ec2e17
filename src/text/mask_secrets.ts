// Every pattern runs in linear time: it starts at a fixed word or at the start of a run, and anything
// that could be scanned again from a later start has a bounded length.

export const MASK = "[redacted]";

const WHOLE_SECRETS = new RegExp(
  [
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z ]{0,60}-----|$)/,
    /(?<![A-Za-z0-9])sk-[\w-]{16}[\w-]*/,
    /\b[sr]k_(?:live|test)_\w{16}\w*/,
    /(?:gh[pousr]|github_pat)_\w{20}\w*/,
    /xox[abprs]-[\w-]{10}[\w-]*/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}/,
    /AIza[\w-]{35}/,
    /(?<!\d)\d{8,12}:[\w-]{35}[\w-]*/,
    /(?<![\w-])eyJ[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*/,
    /\b[Bb](?:earer|EARER)\s{1,16}[\w.~+/=-]{16}[\w.~+/=-]*/,
  ].map((pattern) => pattern.source).join("|"),
  "g",
);

const SECRET_NAME = /password|passwd|passphrase|secret|token|(?:api|private|access|secret)[_-]?key/;
const ASSIGNMENT = /\\?["']?[ \t]{0,16}(?::=|[:=](?![:=>]))[ \t]{0,16}/;
const VALUE = /"(?:[^"\\\n]|\\.){0,512}"|'[^'\n]{0,512}'|\S+/;
const NAMED_SECRETS = new RegExp(`((?:${SECRET_NAME.source})${ASSIGNMENT.source})(?:${VALUE.source})`, "gi");

const SECRET_FLAGS = new RegExp(
  `(--(?:[a-z]{1,20}-)?(?:${SECRET_NAME.source}) )(?!-)(?:${VALUE.source})`,
  "gi",
);
const URL_PASSWORDS = /(:\/\/[^\s:@/]{0,256}:)[^\s/]{1,256}@/g;
const BASIC_CREDENTIALS = /(authorization:[ \t]{0,16}basic[ \t]{1,16})\S+/gi;

/** Replaces what looks like a key, token or password. A safety net: it knows shapes, not secrets. */
export function maskSecrets(text: string): string {
  return text
    .replace(WHOLE_SECRETS, MASK)
    .replace(URL_PASSWORDS, `$1${MASK}@`)
    .replace(BASIC_CREDENTIALS, `$1${MASK}`)
    .replace(SECRET_FLAGS, `$1${MASK}`)
    .replace(NAMED_SECRETS, `$1${MASK}`);
}
