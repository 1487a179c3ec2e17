// An approval is typed on the controlling terminal, never read from stdin, which whoever started hail can fill.

import { withOpenFile } from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";
import type { Variables } from "../config/environment.ts";
import type { ApprovalWay } from "../config/human.ts";
import { agentSign } from "../core/origin.ts";
import {
  askOnTerminal,
  isInBackground,
  readTerminalLine,
  showOnTerminal,
} from "../runner/controlling_terminal.ts";

const TERMINAL = "/dev/tty";

/** A sentence for the end of a refusal. On Windows, hail cannot open the console apart from stdin. */
export const PLATFORM_REMARK: string = PLATFORM === "windows"
  ? " On Windows hail takes no typed yes, so answer in a messenger."
  : "";

/** Whether the caller may be the person, at a terminal that hail can read from. */
export async function canConfirmHere(variables: Variables): Promise<boolean> {
  if (PLATFORM === "windows") return false;
  try {
    return !agentSign(variables) && withOpenFile(TERMINAL, { read: true }, (file) => file.isTerminal()) &&
      !await isInBackground();
  } catch {
    return false;
  }
}

/** Whether the person can confirm here, and `approve_via` allows the terminal. */
export async function canApproveHere(ways: readonly ApprovalWay[], variables: Variables): Promise<boolean> {
  return ways.includes("terminal") && await canConfirmHere(variables);
}

/**
 * Shows `text`, which must be clean, and repeats `question` until `parse` takes a line. Undefined if the input ends or
 * `signal` aborts first.
 */
export async function askHere<T>(
  text: string,
  question: string,
  parse: (line: string) => T | undefined,
  signal: AbortSignal,
): Promise<T | undefined> {
  for (let words = text; await askOnTerminal(words + question); words = "") {
    const line = await readTerminalLine(signal);
    if (line === undefined) return void await showOnTerminal("\n");
    const answer = parse(line);
    if (answer !== undefined) return answer;
  }
}

export function confirmHere(
  text: string,
  question: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const parse = (line: string): boolean | undefined =>
    /^(?:y|yes|no?)$/i.test(line) ? /^y/i.test(line) : undefined;
  return askHere(`${text}\n\n${question} `, "Type yes or no: ", parse, signal);
}
