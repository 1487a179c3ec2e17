import { type Changes, changesText } from "../base/changes.ts";
import { checkPassText, type CheckReport } from "../base/check.ts";
import type { Terminal } from "./terminal.ts";

/** Lists the changed files on stderr, if there is anything to say of them. */
export function showChanges(terminal: Terminal, changes: Changes | undefined): void {
  const text = changesText(changes);
  if (text !== "") terminal.remark(text);
}

/** Says on stderr that the check passed, if it did. */
export function showCheckPass(terminal: Terminal, check: CheckReport | undefined): void {
  if (check?.passed) terminal.remark(checkPassText(check));
}
