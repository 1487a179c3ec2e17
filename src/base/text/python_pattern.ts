/** A pattern in the syntax that JavaScript (with the `u` flag) and RE2 share, and its flags. */
export interface Pattern {
  readonly source: string;
  readonly ignoreCase: boolean;
}

const UNICODE_CLASSES: Readonly<Record<string, string>> = {
  d: "\\p{Nd}",
  w: "\\p{L}\\p{N}_",
  s: "\\s\\p{Z}",
};
const SYNTAX = /[\^$\\.*+?()[\]{}|/]/;
const ESCAPE = String.raw`\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])`;
const TOKEN = new RegExp(
  [
    ESCAPE,
    String.raw`\[\^?\]?(?:\\[^]|[^\]\\])*\]`,
    String.raw`\(\?(?:P<|P=\w+\)|#[^)]*\)|>)`,
    String.raw`(?:[*+?]|\{(?:\d+|\d*,\d*)\})\+?`,
    "[^]",
  ].join("|"),
  "gu",
);

function literal(character: string): string {
  return SYNTAX.test(character) ? `\\${character}` : character;
}

function translateEscape(escape: string, isInClass: boolean, isAscii: boolean): string {
  const name = escape.slice(1);
  if (/^[uU]./.test(name)) return literal(String.fromCodePoint(parseInt(name.slice(1), 16)));
  const members = isAscii ? undefined : UNICODE_CLASSES[name.toLowerCase()];
  if (members !== undefined) {
    return isInClass ? members : `[${name === name.toLowerCase() ? "" : "^"}${members}]`;
  }
  if (name === "A") return "^";
  if (name === "Z" || name === "z") return "$";
  return /[A-Za-z0-9]/.test(name) || (isInClass && name === "-") ? escape : literal(name);
}

function translateClass(token: string, isAscii: boolean): string {
  const isNegated = token.startsWith("[^");
  // A class cannot hold the opposite of a set, so `\W` and its kin become alternatives beside it.
  const opposites: string[] = [];
  const members = token.slice(isNegated ? 2 : 1, -1).replace(
    new RegExp(`${ESCAPE}|[[\\]^]`, "gu"),
    (part) => {
      if (!/^\\[DSW]$/.test(part)) {
        return translateEscape(
          part.length === 1 ? `\\${part}` : part,
          true,
          isAscii,
        );
      }
      opposites.push(translateEscape(part, false, isAscii));
      return "";
    },
  );
  if (opposites.length === 0) return `[${isNegated ? "^" : ""}${members}]`;
  const any = [...opposites, ...(members ? [`[${members}]`] : [])].join("|");
  return isNegated ? `(?:(?!${any}).)` : `(?:${any})`;
}

function translateToken(token: string, isAscii: boolean): string {
  if (token.length === 1) return "{}]".includes(token) ? `\\${token}` : token;
  if (token.startsWith("\\")) return translateEscape(token, false, isAscii);
  if (token.startsWith("[")) return translateClass(token, isAscii);
  if (token.startsWith("(?P=")) return `\\k<${token.slice(4, -1)}>`;
  if (token.startsWith("(?#")) return "";
  if (token === "(?P<") return "(?<";
  // Atomic groups and possessive counts only forbid backtracking, so their plain forms stand in.
  if (token === "(?>") return "(?:";
  return token.replace(/\+$/, "").replace("{,", "{0,");
}

/** Translates a Python regular expression that is meant for single lines. Throws if it is malformed. */
export function fromPython(python: string): Pattern {
  const flags = /^(?:\(\?[aimsux]+\))*/.exec(python)![0];
  let source = "";
  let isInComment = false;
  for (const [token] of python.slice(flags.length).matchAll(TOKEN)) {
    if (flags.includes("x")) {
      isInComment = token === "#" || (isInComment && token !== "\n");
      if (isInComment || token.trim() === "") continue;
    }
    source += translateToken(token, flags.includes("a"));
  }
  const pattern = { source, ignoreCase: flags.includes("i") };
  toRegExp(pattern);
  return pattern;
}

export function toRegExp({ source, ignoreCase }: Pattern): RegExp {
  return new RegExp(source, ignoreCase ? "iu" : "u");
}
