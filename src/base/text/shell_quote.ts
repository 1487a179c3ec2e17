/** `word` as one literal word of POSIX sh. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function shellCommand(argv: readonly string[]): string {
  return argv.map(shellQuote).join(" ");
}

/** Like `shellQuote`, but a leading `~` stands for the home folder of whoever runs the command. */
export function shellPath(path: string): string {
  if (path === "~") return '"$HOME"';
  return path.startsWith("~/") ? `"$HOME"${shellQuote(path.slice(1))}` : shellQuote(path);
}

/** `text` parted into words by the quoting of POSIX sh, with nothing expanded. Undefined if a quote is left open. */
export function shellWords(text: string): string[] | undefined {
  const part = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|[^\s'"\\]/gs;
  const word = new RegExp(`(?:${part.source})+`, "gs");
  if (text.replace(word, "").trim() !== "") return undefined;
  return (text.match(word) ?? []).map((quoted) =>
    quoted.replace(
      part,
      (plain, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain,
    )
  );
}

/** One of hail's own scripts without its comments and indentation, since it travels with every call over SSH. */
export function compactScript(script: string): string {
  return script.replace(/^ *#.*\n|^ +/gm, "");
}
