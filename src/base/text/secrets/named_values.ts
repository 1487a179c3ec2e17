import { isPasswordInConfig } from "./config_lines.ts";
import {
  couldBeKey,
  couldBePassword,
  isLocation,
  isPlaceholder,
  looksChosen,
  looksGenerated,
  looksScrambled,
} from "./credential_values.ts";
import { hasSecretWord, SECRET_WORDS, type SecretKind, secretKindOf } from "./secret_names.ts";
import { matchFrom, type SecretSpan } from "./span.ts";

/** What may stand between a name and its value. signs.ts must know how each starts. */
const links = (): RegExp[] => [
  // A declaration with a type.
  /: ?&?(?:str|string|String)(?: \| \w{1,9})? = /,
  // A Kubernetes variable, whose value is on the next line.
  /"?,?(?:\r?\n|\\n)?[ +-]{0,40}"?value"?: /,
  // An assignment. The name may be quoted, an index, or bold.
  /(?:\\?["'`]\]?|\*\*)?[ \t]{0,40}(?::=|=>(?= ?["'])|\?=|[:=](?![:=>]))(?:\*\* )?[ \t]{0,40}/,
  // An XML element, a pair of arguments, and a flag.
  />|["'], ?(?=["'])| (?=[^\s-])/,
];
let nameEndPattern: RegExp | undefined;
const compileNameEnd = (): RegExp =>
  new RegExp(
    `(?:${SECRET_WORDS.join("|")})[\\w-]{0,30}(?![\\w-])(${links().map(({ source }) => source).join("|")})`,
    "gi",
  );

const LONGEST_QUOTE = 8192;
/** Only this much of a value is read before it is judged, since it is read again for each name inside it. */
const JUDGED_LENGTH = 256;

interface Place {
  readonly name: string;
  readonly kind: SecretKind;
  readonly link: string;
}

/** The end of a quoted value, or undefined if its line or the text ends first. */
function closingQuote(text: string, from: number, quote: string): number | undefined {
  for (let at = from; at < Math.min(text.length, from + LONGEST_QUOTE) && text[at] !== "\n"; at++) {
    if (text.startsWith(quote, at)) return at;
    if (text[at] === "\\") at++;
  }
  return undefined;
}

function isRandomEnough(value: string, kind: SecretKind): boolean {
  return couldBeKey(value) &&
    (kind !== "key" || (value.length >= 16 && /^[\w+/=.:~%|,-]+$/.test(value.slice(0, 200))));
}

function isQuotedSecret(value: string, { name, kind, link }: Place): boolean {
  // In `"password: " + name + "!"`, the quote closes a string.
  if (/^[\s,;)\]}]|^[+.%] ?[\w.$]{1,40}(?:\(| ?[+.] ?$)/.test(value)) return false;
  // Two strings in a row are more often items of a list than a variable and its value.
  if (/^["'], ?$/.test(link)) return name === name.toUpperCase() && isRandomEnough(value, "key");
  if (kind === "password" || (kind === "token" && /\d \w*\d/.test(value))) return couldBePassword(value);
  if (/^[(^[]|\\[dswb]/.test(value)) return false;
  return isRandomEnough(value, kind) || (kind === "token" && looksChosen(value) && couldBePassword(value));
}

/** A line of a .env file or a shell, or a field of a connection string, where a word is no variable. */
function isSetting({ name, link }: Place): boolean {
  return link === "=" && /^(?:[A-Z][A-Z\d_]*|Password|Pwd)$/.test(name);
}

function isExpression(value: string, place: Place): boolean {
  // A bracket, an operator with its operand, a number in hex, a pattern, or a repetition in a grammar.
  const expressionStart =
    /^(?:[([{]|[!&*@#+-]{1,2}[A-Za-z_(][A-Za-z_]*\d?(?:$|\W)|![01]|0x[\da-f]{1,16}$|\/[\^([]|\d\*)/;
  const nameAndOperator = /^([A-Za-z_$][\w$]*)(?:[([<]|[?!]?\.[A-Za-z_#]|->|::|\|\||&&|\?|==.|=>)/;
  if (/\(\)|\)(?:=>|\{)/.test(value)) return true;
  const head = nameAndOperator.exec(value)?.[1];
  if (head === undefined) return expressionStart.test(value) && !/^[\w+/=-]{24,}$/.test(value);
  if (isSetting(place)) {
    return /^[A-Za-z_$]*$/.test(head) && !/\d[A-Za-z].*\d[A-Za-z]/.test(value) || value.endsWith("(");
  }
  // Many tokens have dots between their parts.
  return !(/^[\w.=-]+$/.test(value) &&
    value.split(".").some((part) => part.length >= 16 && /\d/.test(part) && looksGenerated(part)));
}

/** `after` is the start of what follows the value. */
function isUnquotedSecret(value: string, after: string, place: Place): boolean {
  const { name, kind, link } = place;
  if (isExpression(value, place) || isPlaceholder(value) || isLocation(value)) return false;
  const isVariable = /^[A-Z][A-Z\d_]*$/.test(name);
  const isIdentifier = /^[A-Za-z_$][\w$]{0,39}$/.test(value);
  // In code, a short name such as `x509v3` or `_ref12` may look random.
  const isInCode = /^[)}\]]|^ ?[-+*/|&?=]{1,3} /.test(after) || (link !== "=" && /^[,;]/.test(after));
  if (isIdentifier && (/^[A-Z]+(?:_[A-Z\d]+)+$|^_/.test(value) || (isInCode && value.length < 16))) {
    return false;
  }
  if (
    isIdentifier && !isSetting(place) &&
    /[a-z\d](?:Token|Key|Secret|Password)|_(?:token|key|secret|password)/.test(value)
  ) return false;
  if (isRandomEnough(value, kind)) return true;
  if (kind === "key" || !couldBePassword(value)) return false;
  if (looksChosen(value) || (kind === "password" && looksScrambled(value))) return true;
  if (/^[,)]/.test(after) || (/^[\d.]+$/.test(value) && kind !== "password")) return false;
  if (isSetting(place)) return kind === "password" || value.length >= 8;
  if (kind !== "password") return false;
  if (link === ">") return after.startsWith("</");
  // In YAML and the like, a value that is too long for a word, or has dashes, is no type and no prose.
  const isNoWord = isVariable ? /^[a-z\d-]{8,}$/ : /^[a-z]{15,}$|^\w+(?:-\w+){2,}$|^\d{6,}$/;
  return isNoWord.test(value) && (link === " " || /^(?:$|\r|\n|\\n| +#)/.test(after));
}

/** The value that starts at `from`, and whether it is a secret. */
function readValue(text: string, from: number, place: Place, isCut: boolean): [SecretSpan, boolean] {
  // A quote may be escaped, as in JSON that is itself in a string.
  const openingQuote = /[bru]?(\\?["'`])/y;
  const restOfUnquoted = /[^\s"'`\\,;&]*/y;
  // Plain words to the end of a line that holds nothing else but their name.
  const phraseLine = /(?<=(?:^|\n)[+>-]? ?\w{1,60}=)[a-z]{1,20}(?: [a-z]{1,20}){2,30}(?=\r?\n| +#|$)/y;
  // Where a value stops in a list, a call, a query or a connection string.
  const nextItem = /[,;&](?=[\w.-]{1,40}(?:[=: ]|$)|$)|<\/|[,;)}\]]{1,8}$/;
  const opening = matchFrom(openingQuote, text, from);
  const start = from + (opening?.[0].length ?? 0);
  if (opening) {
    const end = closingQuote(text, start, opening[1]!);
    if (end !== undefined) return [[start, end], isQuotedSecret(text.slice(start, end), place)];
    if (isCut && !text.includes("\n", start)) return [[start, text.length], start < text.length];
  }
  const run = /^[^\s"'`\\]*/.exec(text.slice(start, start + JUDGED_LENGTH))![0];
  if (run.length === JUDGED_LENGTH && !nextItem.test(run)) {
    const end = start + JUDGED_LENGTH + matchFrom(restOfUnquoted, text, start + JUDGED_LENGTH)![0].length;
    return isUnquotedSecret(run, "", place) ? [[start, end], true] : [[start, start + JUDGED_LENGTH], false];
  }
  if (isCut && run !== "" && start + run.length === text.length) {
    return [[start, text.length], !isExpression(run, place)];
  }
  // A .env file needs no quotes around a passphrase.
  const phrase = place.kind === "password" && isSetting(place) && matchFrom(phraseLine, text, start)?.[0];
  if (phrase && couldBePassword(phrase)) return [[start, start + phrase.length], true];
  const item = run.slice(0, nextItem.exec(run)?.index);
  const value = /[.?:]$/.test(item) ? item.slice(0, -1) : item;
  const end = start + value.length;
  const isSecret = isUnquotedSecret(value, text.slice(end, end + 8), place) ||
    (place.kind === "password" && isPasswordInConfig(text, [start, end]));
  return [[start, end], isSecret];
}

/** Finds the literals that are given to names such as `password` and `API_KEY`, or to flags of such names. */
export function findNamedValues(text: string, isCut: boolean): SecretSpan[] {
  // A text without these has no link, and does not pay for compiling them.
  if (!hasSecretWord(text) || !/[:=>]|--|ENV |["'],/.test(text)) return [];
  // Looks back from the end of a name. The letter of an escaped line end is no part of it.
  const nameBefore = /(?<=((?:(?<!\\)[\w.-]){0,60}))/y;
  // The header's value has names of its own.
  const cookieHeader = /^(?:set-)?cookie$/i;
  nameEndPattern ??= compileNameEnd();
  const spans: SecretSpan[] = [];
  for (let from = 0, found; (found = matchFrom(nameEndPattern, text, from));) {
    const link = found[1]!;
    from = found.index + found[0].length;
    const nameEnd = from - link.length;
    const written = matchFrom(nameBefore, text, nameEnd)![1]!;
    if (link === " " && !written.startsWith("--") && !text.endsWith(`ENV ${written}`, nameEnd)) continue;
    if (link === ">" && !text.endsWith(`<${written}`, nameEnd)) continue;
    // In a shell, a space after the sign ends an empty value.
    if (/^=\s/.test(link) && written === written.toUpperCase()) continue;
    if (link.includes(":") && cookieHeader.test(written)) continue;
    const name = written.slice(written.lastIndexOf(".") + 1).replace(/^-+/, "");
    const kind = secretKindOf(name) ?? (/\.key$/i.test(written) ? secretKindOf(written) : undefined);
    if (!kind) continue;
    const [span, isSecret] = readValue(text, from, { name, kind, link }, isCut);
    if (isSecret) spans.push(span);
    // What is no secret may hold the next name. Of a long run, only the end is read again.
    from = isSecret ? span[1] : span[0] === from ? Math.max(from, span[1] - 40) : from;
  }
  return spans;
}
