// `db_password: sunshine` is a credential in a settings file, and names a variable or a type in code. Only the
// lines around it can tell.

import { couldBePassword } from "./credential_values.ts";
import type { SecretSpan } from "./span.ts";

/** How much is read on each side of a value, which keeps the search linear. */
const REACH = 1000;

/** Types, and what a form, a log or a manual says of a password. */
function isWordAboutPasswords(word: string): boolean {
  return /^(?:your|some|secret.)|(?:ed|ing|able|ible|ory|str|string|text|type|array|field|hash)$/.test(
    word,
  ) ||
    /^(?:in)?(?:correct|valid|secure)$|^(?:wrong|blank|forgot(?:ten)?|reset|weak|strong|never|symbol|bytea|binary|buffer|integer|sensitive|prompt|plain|bcrypt|scrypt|present|absent|error|failure|success|stdin|keyring|keychain|vault|random|ditto|above|below|again|whatever|anything)$/
      .test(word);
}

/** The lines before a value and after it, without what a diff puts first. A line end may be escaped, as in JSON. */
function linesAround(text: string, [start, end]: SecretSpan): [before: string[], after: string[]] {
  const linesOf = (part: string): string[] => part.split(/(?:\r?\n|(?:\\r)?\\n)[+-]?/);
  const before = linesOf(text.slice(Math.max(0, start - REACH), start));
  return [before, linesOf(text.slice(end, end + REACH))];
}

/** Whether the plain word at `span` is the whole value of a lower-case name in YAML, INI, properties or a shell. */
export function isPasswordInConfig(text: string, span: SecretSpan): boolean {
  const word = text.slice(...span);
  if (!/^[a-z]{5,}$/.test(word) || !couldBePassword(word) || isWordAboutPasswords(word)) return false;
  const [before, [rest, ...after]] = linesAround(text, span);
  const setting = /^[+-]?( *(?:- |export )?)([a-z][\w.-]*)(: +|=| += +)$/.exec(before.pop()!);
  if (!setting || !/^(?:\s*| +#.*)$/.test(rest!)) return false;
  const [, indent, name, link] = setting;
  if (/^(?:self|this|cls)\./.test(name!)) return false;
  const isFilled = (line: string): boolean => !/^\s*(?:$|[#;]|\/\/)/.test(line);
  const earlier = before.filter(isFilled);
  // The last item of an object or a call needs no comma.
  if (/[,({[]\s*$/.test(earlier.at(-1) ?? "") || /^\s*[)}\]]/.test(after.find(isFilled) ?? "")) return false;
  if (link!.startsWith(":")) {
    // A field of a class, or a parameter in a docstring.
    const depth = indent!.length;
    const parent = earlier.findLast((line) => line.search(/\S/) < depth) ?? "";
    return !/^\s*(?:class|def|async def|type|data|interface|struct) |^\s*(?:Args|Arguments|Attributes):/.test(
      parent,
    );
  }
  // With spaces, only a section's heading tells an INI file from a program.
  const opening = earlier.findLast((line) => !/^[+-]?[\w.-]+ *(?:=|$)/.test(line)) ?? "";
  const isInSection = /^[+-]?\[[\w .:"-]+\]\s*$/.test(opening);
  return link === "=" ? !/^ +$/.test(indent!) : indent === "" && isInSection;
}
