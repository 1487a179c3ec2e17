// Tells a credential from the code, placeholders and prose that stand in the same places.

/** A value is judged by its start, so that a huge one costs no more. */
const JUDGED_LENGTH = 200;

export function isPlaceholder(value: string): boolean {
  // A variable, a template, or a blank to fill in.
  const reference =
    /^(?:\$[A-Z_][A-Z\d_]*|\$[a-z_][A-Za-z_]*\d?|\$\d)(?![A-Za-z\d$])|^%\w+%$|%(?:\(\w+\))?[sdr](?![A-Za-z\d])|\$[{(]|\{\{|\{[\w.[\]'"!:()]*\}|^<|<[\w -]+>|^\[.*\]$/;
  const blanked = /x{5}|X{5}|^x{3}|^X{3}|\*{3}|\.{3}|…|•|^[0_#?-]*$|EXAMPLE|REDACTED|redacted/;
  const standIn =
    /(?:^|[-_ .])(?:your|example|placeholder|dummy|fake|sample|changeme|change[-_]?(?:me|this)|replace[-_]?me|todo|here)(?:$|[-_ .])/i;
  // A colour, or a few bytes of a protocol.
  const constant = /^#[\da-f]{6}$|^(?:\\x[\da-f]{2}){1,7}$/i;
  const start = value.slice(0, JUDGED_LENGTH);
  // Somebody who adds random characters to `changeme` has made a secret of it.
  const isStandIn = standIn.test(start) && !/(?:\d+[A-Za-z]+){3}/.test(start);
  return reference.test(start) || blanked.test(start) || isStandIn || constant.test(start);
}

/** A path or an address says where a secret is. Base64 may start with a slash, too. */
export function isLocation(value: string): boolean {
  return /^(?:~|\.{1,2})\/|^[A-Za-z]:\\|^[a-z][a-z\d+]{1,15}:\/\/|^arn:|^\/(?:[a-z_.-]{2,20}|[A-Z][a-z]{3,20})(?:\/|$)/
    .test(value) || /\.(?:json|pem|key|txt|ya?ml|toml|env|crt|[jt]s|py)$/.test(value.slice(-6));
}

const PIECES = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;

function isPronounceable(piece: string): boolean {
  if (piece.length < 3 || piece.length > 30 || /[^aeiouy]{5}|[aeiouy]{5}/i.test(piece)) return false;
  return (piece.match(/[aeiouy]/gi)?.length ?? 0) > (piece.length > 12 ? piece.length / 4 : 0);
}

/** In a name, at most every fourth letter starts a word. */
function hasRandomCase(value: string): boolean {
  const [capitals, small] = [value.replace(/[^A-Z]/g, "").length, value.replace(/[^a-z]/g, "").length];
  return capitals >= 5 && small >= 2 && capitals * 2 > small && !/[_.]/.test(value);
}

/** Whether a machine seems to have made the value: words make up little of it, or digits and capitals break them. */
export function looksGenerated(value: string): boolean {
  const start = value.slice(0, JUDGED_LENGTH);
  if (start.length < (/\d/.test(start) ? 8 : 16) || !/[A-Za-z]/.test(start)) return false;
  if ((start.match(/\d[A-Za-z]/g)?.length ?? 0) >= 3 || hasRandomCase(start)) return true;
  const pieces = start.match(PIECES)!;
  const wordLength = pieces.filter(isPronounceable).join("").length;
  const isChoppy = pieces.length >= 8 && pieces.join("").length / pieces.length < 2.9 && !/[_.]/.test(start);
  return isChoppy || wordLength < pieces.join("").length * 0.45;
}

let codeWords: ReadonlySet<string> | undefined;
/** What types, variables and settings are called. A value made only of these is a name. */
const listCodeWords = (): Set<string> =>
  new Set(
    (
      "pass password passwd passphrase pwd pw secret secrets token tokens key keys api auth oauth access refresh bearer " +
      "credential credentials private client user username name my the new old current confirm db env id hash hashed " +
      "true false yes no on off none null nil undefined unset empty required optional default hidden masked inherit " +
      "include omit same origin write read enabled disabled auto always never unknown invalid missing test foo bar baz " +
      "str string text bytes byte int uint float bool boolean number object array any char varchar base sha md utf hex " +
      "value val result res arg args param params data input item option options config var tmp temp match part ref"
    ).split(" "),
  );

/** `password2` and `Uint8Array` are names, but `password123` is somebody's password. */
function isCodeName(value: string): boolean {
  if (!/^[\w .:-]*$/.test(value) || /(?<!sha|SHA|Sha|\d)\d{3}/.test(value)) return false;
  return (value.match(PIECES) ?? []).every((piece) =>
    /\d/.test(piece) || (codeWords ??= listCodeWords()).has(piece.toLowerCase())
  );
}

/** A word with digits or signs in it, as people make passwords. */
export function looksChosen(value: string): boolean {
  if (value.length < 6 || value.length > 64 || /\s/.test(value) || isCodeName(value)) return false;
  return /^[A-Za-z][a-z]{2,}\d+$/.test(value) || /^[A-Za-z_-]{3,}\d{2,}[A-Za-z]*$/.test(value) ||
    (/[A-Za-z]{2}/.test(value) && /\d/.test(value) && /[!@#$%^&*]|[a-z]\d+[a-z]/.test(value));
}

/** A name has at most one abbreviation or number among its words. This is too weak a sign for most places. */
export function looksScrambled(value: string): boolean {
  return /^[A-Za-z\d]{8,64}$/.test(value) &&
    value.match(PIECES)!.filter((piece) => !isPronounceable(piece)).length >= 2;
}

/** For a place where nothing but a password is written, so that a plain word counts too. */
export function couldBePassword(value: string): boolean {
  const sentenceWord =
    /\b(?:a|an|the|is|are|be|to|of|for|in|or|and|not|no|with|must|if|enter|password|passphrase|secret|key|token)\b/i;
  const start = value.slice(0, JUDGED_LENGTH);
  if (start.length < 4 || isPlaceholder(start) || isLocation(start) || isCodeName(start)) return false;
  if (/\s/.test(start)) {
    if (sentenceWord.test(start)) return false;
    return /^[a-z]+(?: [a-z]+){2,}$/.test(start) || start.split(" ").every((word) => /^\w*\d\w*$/.test(word));
  }
  if (looksGenerated(start) || looksChosen(start)) return true;
  // A label in another language, the name of a variable, or a name that is about passwords.
  return !/[^ -~]|^[A-Z][a-z]+:?$|^[A-Z\d]+(?:_[A-Z\d]+)+$/.test(start) &&
    !(/pass|secret|token|key/i.test(start) && /^[A-Za-z_.:-]+$/.test(start) && /[A-Z_.:-]/.test(start));
}

/** For a place where a word or a name would be no surprise. */
export function couldBeKey(value: string): boolean {
  return !/[^!-~]/.test(value.slice(0, JUDGED_LENGTH)) && looksGenerated(value) && !isPlaceholder(value) &&
    !isLocation(value) && !isCodeName(value.slice(0, JUDGED_LENGTH));
}
