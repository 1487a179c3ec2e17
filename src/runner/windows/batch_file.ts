// cmd.exe runs every .cmd and .bat file, and reads its arguments as code. No quoting gets all text past it.

import { excerpt } from "../../base/text/characters.ts";

const LONGEST_LINE = 8000;

/** A line break ends the command and loses the flags after it. The rest are expanded, or end the quoting. */
const UNQUOTABLE = /[\r\n"%!]/;

/** The last line of a shim from npm: for a Node script, or for a program. */
const NPM_CALL = /(?:^|& )("%_prog%" +)?"%dp0%\\([^"%]+)" +%\*\s*$/m;

export function isBatchFile(path: string): boolean {
  return /\.(?:cmd|bat)$/i.test(path);
}

/** What a shim that npm wrote would start, from the shim's folder. Undefined for any other batch file. */
export function npmShimTarget(text: string): { path: string; needsNode: boolean } | undefined {
  const [, interpreter, path] = NPM_CALL.exec(text) ?? [];
  if (path === undefined || !/^:find_dp0\s*$/m.test(text)) return undefined;
  const settings = [...text.matchAll(/^\s*@?SET "?(\w+)=/gim)].map(([, name]) => name!);
  if (!settings.every((name) => ["dp0", "_prog", "PATHEXT"].includes(name))) return undefined;
  const isKnown = interpreter ? text.includes('SET "_prog=node"') : /\.exe$/i.test(path);
  return isKnown ? { path, needsNode: interpreter !== undefined } : undefined;
}

/** What follows `cmd.exe`, to be passed without further quoting, or why these arguments would not arrive whole. */
export function cmdArguments(file: string, args: readonly string[]): string[] | { problem: string } {
  const words = [file.replaceAll("/", "\\"), ...args];
  const unsafe = words.find((word) => UNQUOTABLE.test(word));
  if (unsafe !== undefined) {
    return { problem: `would change "${excerpt(unsafe, 40)}", which has a line break or one of " % !` };
  }
  // Before a quote, the program would take a backslash for an escape.
  const quoted = words.map((word) => /^[\w./:@+-]+$/.test(word) ? word : `"${word.replace(/\\+$/, "$&$&")}"`);
  const line = quoted.join(" ");
  if (line.length > LONGEST_LINE) return { problem: `takes only ${LONGEST_LINE} characters of arguments` };
  return ["/d", "/v:off", "/s", "/c", `"${line}"`];
}
