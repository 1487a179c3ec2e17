// A patch as one part for each file. A patch that was cut short is shown as far as it goes.

import { visibleText } from "../base/text/quoting.ts";
import { unquoted } from "../calls/workspace/change_watch.ts";
import type { DiffPart } from "./text_wire.ts";

/** A file whose lines hail has left out has no `--git` in its heading. */
const FILE_START = /(?<=\n)(?=diff (?:--git |"?a\/))/;
/** The lines before a file's first hunk that tell a reader nothing. */
const PLUMBING = /^(?:diff |index |--- |\+\+\+ |(?:dis)?similarity index |(?:rename|copy) to |$)/;
const PATCHED_FILE = /^\*\*\* (Add|Update|Delete) File: (.*)/;

export function diffPart(path: string, lines: readonly string[], note?: string): DiffPart {
  const shown = (text: string): string => visibleText(text).replaceAll("\n", "\\n");
  return {
    kind: "diff",
    path: shown(path),
    note: note ? shown(note) : undefined,
    lines: lines.map((line) => shown(line.replace(/\r$/, ""))),
  };
}

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/** In a patch, a tab follows a name that has a space. */
function nameIn(text: string): string {
  return unquoted(text.replace(/\t.*/, ""));
}

function pathIn(head: readonly string[]): string {
  const after = (start: string): string | undefined =>
    head.find((line) => line.startsWith(start) && line !== `${start}/dev/null`)?.slice(start.length);
  const moved = after("rename to ") ?? after("copy to ");
  if (moved) return nameIn(moved);
  // Without a rename, the first line has the same name twice.
  const both = after("diff --git ") ?? after("diff ") ?? "";
  return nameIn(after("+++ ") ?? after("--- ") ?? both.slice((both.length + 1) / 2)).replace(/^[ab]\//, "");
}

function noteOf(line: string): string {
  return line.replace(/^(new|deleted) file mode 100644$/, "$1").replace(/^Binary files .*/, "binary")
    .replace(
      /^(rename|copy) from (.*)/,
      (_, how, name) => `${how === "copy" ? "copied" : "renamed"} from ${nameIn(name)}`,
    );
}

/** From the output of `git diff`. */
export function diffParts(patch: string): DiffPart[] {
  return patch.split(FILE_START).filter((file) => file.trim() !== "").map((file) => {
    const lines = linesOf(file);
    const end = lines.findIndex((line) => line.startsWith("@@") || line === "GIT binary patch");
    const [head, body] = end < 0 ? [lines, []] : [lines.slice(0, end), lines.slice(end)];
    const isBinary = body[0] === "GIT binary patch";
    const notes = [...head.filter((line) => !PLUMBING.test(line)).map(noteOf), ...isBinary ? ["binary"] : []];
    return diffPart(pathIn(head), isBinary ? [] : body, notes.join(", "));
  });
}

/** From the patch that Codex's and OpenCode's `apply_patch` is given. Undefined if the text is not one. */
export function applyPatchParts(patch: string, shownPath: (path: string) => string): DiffPart[] | undefined {
  const body = patch.trim().replace(/^\*\*\* Begin Patch\n/, "").replace(/\n\*\*\* End Patch$/, "");
  if (!PATCHED_FILE.test(body)) return undefined;
  return body.split(/\n(?=\*\*\* (?:Add|Update|Delete) File: )/).map((file) => {
    const [first, ...lines] = file.split("\n");
    const [, how, path] = PATCHED_FILE.exec(first!)!;
    return diffPart(
      shownPath(path!),
      lines,
      how === "Add" ? "new" : how === "Delete" ? "deleted" : undefined,
    );
  });
}
