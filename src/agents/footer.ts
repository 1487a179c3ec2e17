import { countCharacters } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { Pattern } from "../base/text/python_pattern.ts";

const MAX_LINES = 5;
const MAX_LINE_CHARACTERS = 500;
const BACKTRACKING_MS = 100;

export type SplitReply = { readonly body: string; readonly footer?: string };
export type FooterSplitter = (reply: string) => SplitReply;

/** A test for one line that takes bounded time, whatever the user's pattern. */
async function lineMatcher(pattern: Pattern): Promise<(line: string) => boolean> {
  const { RE2JS } = await import("re2js");
  try {
    const linear = RE2JS.compile(pattern.source, pattern.ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    return (line) => linear.matcher(line).find();
  } catch {
    // RE2 has no lookarounds or back references. Those patterns run on a clock instead.
    const { runInNewContext } = process.getBuiltinModule("node:vm");
    const regExp = (await import("../base/text/python_pattern.ts")).toRegExp(pattern);
    return (line) => {
      try {
        return runInNewContext("regExp.test(line)", { regExp, line }, { timeout: BACKTRACKING_MS }) === true;
      } catch {
        return false;
      }
    };
  }
}

/** Returns a function that takes an agent's status lines off the end of its reply, and leaves the rest exact. */
export async function footerSplitter(pattern: Pattern | undefined): Promise<FooterSplitter> {
  if (!pattern) return (body) => ({ body });
  const matches = await lineMatcher(pattern);
  return (reply) => {
    const lines: string[] = [];
    let body = reply;
    while (lines.length < MAX_LINES) {
      const rest = body.trimEnd();
      const start = Math.max(rest.lastIndexOf("\n"), rest.lastIndexOf("\r")) + 1;
      const line = plainText(rest.slice(start));
      if (rest === "" || countCharacters(line) > MAX_LINE_CHARACTERS || !matches(line)) break;
      lines.unshift(line);
      body = body.slice(0, start);
    }
    return { body, footer: lines.join("\n") || undefined };
  };
}
