// Secrets that are known by what stands around them, or by their parts. To cover another, add a row.
// If it can match without a long word, signs.ts needs a word of it.
// Each pattern runs in linear time: whatever could be scanned again from a later start has a bounded length.

import { couldBeKey, couldBePassword, isPlaceholder } from "./credential_values.ts";
import { hasWordOf } from "./signs.ts";
import type { SecretSpan } from "./span.ts";

interface Placing {
  /** Every match has one of these, in some case. Compiling a pattern waits for a text with a sign. */
  readonly signs: readonly string[];
  /** Where the signs are common in prose: every whole match is within a word of at least this length. */
  readonly shortestWord?: number;
  /** Its group is the secret, and ends the match. */
  readonly pattern: () => RegExp;
  /** The same for a secret that the end of the text has cut, where `pattern` needs more of it. */
  readonly cut?: () => RegExp;
  readonly isSecret: (value: string) => boolean;
}

const isFilledIn = (value: string): boolean => !isPlaceholder(value);
const isLongKey = (value: string): boolean => value.length >= 16 && couldBeKey(value);

export const placings = (): Readonly<Record<string, Placing>> => ({
  "password in a URL": {
    signs: ["://"],
    pattern: () => /:\/\/[^\s:@/"'[]{0,256}:(?!\d{1,5}[?#,"'])([^\s/"`]{1,256})(?=@)/g,
    cut: () => /:\/\/[^\s:@/[]{0,256}:(?!\d{1,5}\W?$)([^\s/]{1,256})$/g,
    isSecret: couldBePassword,
  },
  "token as a URL's user": {
    signs: ["@"],
    pattern: () => /:\/\/([\w-]{20,256})(?=:?@|:x-oauth)/g,
    isSecret: couldBeKey,
  },
  "signature or key in a query": {
    signs: ["sig=", "signature=", "key=", "code="],
    pattern: () => /[?&;](?:sig|signature|key|code|X-(?:Amz|Goog)-Signature)=([\w%+/=-]+)/g,
    isSecret: isLongKey,
  },
  "webhook": {
    signs: ["hooks.", "/webhook", "/hook/"],
    pattern: () =>
      /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/(?:v\d{1,2}\/)?webhooks|\.office\.com\/webhook(?:b2)?|hooks\.zapier\.com\/hooks\/catch|\/bot\/v2\/hook)\/([\w@/-]+)/g,
    isSecret: (path) => path.length >= 12 && /\d/.test(path) && isFilledIn(path),
  },
  "bearer token": {
    signs: ["bearer"],
    pattern: () => /bearer(?:\s{1,16}|%20)([\w.~+/=-]*[\w~+/=-])/gi,
    cut: () => /bearer\s{1,16}([\w.~+/=-]+)$/gi,
    isSecret: (value) => value.length >= 12 && couldBeKey(value),
  },
  "Authorization header": {
    signs: ["authorization"],
    pattern: () =>
      /authorization\\?["']?\]?[ \t]?[:=,][ \t]{0,16}\\?["']?(?:(?:basic|token|bot|key|apikey|bearer)[ \t]{1,16})?([\w.~+/=:-]+)/gi,
    isSecret: (value) => couldBeKey(value) && !/^[a-z]{1,20}\.|^AWS4/.test(value),
  },
  "cookies": {
    signs: ["cookie", "curl"],
    pattern: () =>
      /(?:cookie\\?["']?: ?|--cookie | -b (?<=curl\s(?:[^|;\n]|\\\n){0,400}))\\?["']?[\w.-]{1,60}=([^\s"'`\\;]*(?:; ?(?!path=|domain=|expires=|max-age=|samesite=)[\w.-]{1,60}=[^\s"'`\\;]*){0,100})/gi,
    isSecret: (values) =>
      values.split(/; ?[\w.-]+=/).some((value) => value.length >= 10 && couldBeKey(value)),
  },
  "curl's user": {
    signs: ["curl"],
    pattern: () =>
      /\s(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?<=curl\s(?:[^|;\n]|\\\n){0,400})\\?["']?[^\s:"']{0,100}:([^\s"'`\\]+)/g,
    isSecret: couldBePassword,
  },
  "password after a short flag": {
    signs: ["mysql", "mariadb", "sshpass", "redis-cli", "docker login"],
    pattern: () =>
      /(?:(?:mysql|mariadb)\w{0,8} (?:[^\n|;]{0,200}? )?-p|(?:sshpass|docker login) (?:[^\n|;]{0,100}? )??-p ?|redis-cli (?:[^\n|;]{0,200}? )?-a )["']?([^\s"'`\\]+)/g,
    isSecret: couldBePassword,
  },
  "password in .netrc": {
    signs: ["machine "],
    pattern: () => /machine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password ([^\s"\\]+)/g,
    isSecret: couldBePassword,
  },
  "password in SQL": {
    signs: ["by '", "password '"],
    pattern: () =>
      /(?:IDENTIFIED (?:WITH \w{1,40} )?BY|(?:WITH|LOGIN|ENCRYPTED) PASSWORD) '([^'\n]{1,256})/gi,
    isSecret: couldBePassword,
  },
  "JSON web token": {
    signs: ["eyj"],
    pattern: () =>
      /(eyJ(?<=(?:^|[^\w-]|\\[nrt]|%[\dA-F]{2}|\[[\d;]{0,20}[mK])eyJ)[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*)/g,
    cut: () => /(eyJ(?<!\weyJ)[\w.-]+)$/g,
    isSecret: isFilledIn,
  },
  "Telegram bot token": {
    signs: [..."0123456789"].map((digit) => `${digit}:`),
    shortestWord: 44,
    pattern: () => /(?<!\d)(\d{8,12}:[\w-]{35}[\w-]*)/g,
    cut: () => /(?<!\d)(\d{8,12}:[\w-]+)$/g,
    isSecret: isFilledIn,
  },
  "Discord bot token": {
    signs: ["."],
    shortestWord: 58,
    pattern: () => /([MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27}[\w-]*)/g,
    cut: () => /(?<![\w-])([MNO][\w-]{22,27}\.[\w.-]*)$/g,
    isSecret: (value) => value.split(".").some(isLongKey) && isFilledIn(value),
  },
  "Microsoft Entra secret": {
    signs: ["q~"],
    pattern: () => /([\w~.-]{3}\dQ~[\w~.-]{31,34})/g,
    isSecret: isFilledIn,
  },
  "Terraform token": { signs: [".atlasv1."], pattern: () => /\.atlasv1\.([\w=-]+)/g, isSecret: isLongKey },
  "Airtable token": {
    signs: ["pat"],
    shortestWord: 82,
    pattern: () => /(pat[A-Za-z\d]{14}\.[\da-f]{64})/g,
    isSecret: isFilledIn,
  },
  "Mailchimp key": {
    signs: ["-us"],
    shortestWord: 36,
    pattern: () => /(?<![\w-])([\da-f]{32}-us\d{1,2})\b/g,
    isSecret: isFilledIn,
  },
});

export function findPlacedValues(text: string, isCut: boolean): SecretSpan[] {
  const spans: SecretSpan[] = [];
  const lowerCase = text.toLowerCase();
  for (const { signs, shortestWord, pattern, cut, isSecret } of Object.values(placings())) {
    if (!signs.some((sign) => lowerCase.includes(sign))) continue;
    if (!isCut && shortestWord && !hasWordOf(text, shortestWord)) continue;
    for (const { index, 0: match, 1: value } of text.matchAll((isCut && cut || pattern)())) {
      const end = index + match.length;
      if (isCut ? end === text.length : isSecret(value!)) spans.push([end - value!.length, end]);
    }
  }
  return spans;
}
