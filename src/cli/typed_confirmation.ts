// An approval is typed on the controlling terminal, never read from stdin, which whoever started hail can fill.

import { settlesBefore } from "../base/async.ts";
import { withOpenFile } from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";
import type { Variables } from "../config/environment.ts";
import type { ApprovalWay } from "../config/human.ts";
import { agentSign } from "../core/origin.ts";
import { askOnTerminal, isInBackground, showOnTerminal } from "../runner/controlling_terminal.ts";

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

/** Shows `text`, which must be clean, and asks. Undefined if the input ends or `signal` aborts first. */
export async function confirmHere(
  text: string,
  question: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const input = Deno.openSync(TERMINAL);
  const line = new Uint8Array(4096);
  try {
    for (let words = `${text}\n\n${question} `; await askOnTerminal(`${words}Type yes or no: `); words = "") {
      const reading = input.read(line).catch(() => null);
      const size = await settlesBefore(reading, signal) ? await reading : null;
      if (!size) return void await showOnTerminal("\n");
      const word = new TextDecoder().decode(line.subarray(0, size)).trim().toLowerCase();
      if (["yes", "y", "no", "n"].includes(word)) return word.startsWith("y");
    }
  } finally {
    input.close();
  }
}
