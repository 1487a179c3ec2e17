// An approval is typed on the controlling terminal, never read from stdin, which whoever started hail can fill.

import { agentSign } from "../calls/person_check.ts";
import type { Variables } from "../config/environment.ts";
import { withOpenFile } from "../config/files.ts";
import { isInBackground } from "../runner/foreground.ts";
import { settlesBefore } from "../runner/waiting.ts";
import { writeAll } from "./terminal.ts";

const TERMINAL = "/dev/tty";

/** Whether the caller may be the person, at a terminal that hail can read from. */
export async function canConfirmHere(variables: Variables): Promise<boolean> {
  try {
    return !agentSign(variables) && withOpenFile(TERMINAL, { read: true }, (file) => file.isTerminal()) &&
      !await isInBackground();
  } catch {
    return false;
  }
}

function show(text: string): void {
  withOpenFile(TERMINAL, { write: true }, (file) => writeAll(file, text));
}

/** Shows `text`, which must be clean, and asks. Undefined if the input ends or `signal` aborts first. */
export async function confirmHere(
  text: string,
  question: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  show(`${text}\n\n${question} Type yes or no: `);
  const input = Deno.openSync(TERMINAL);
  try {
    for (const line = new Uint8Array(4096);; show("Type yes or no: ")) {
      const reading = input.read(line).catch(() => null);
      const size = await settlesBefore(reading, signal) ? await reading : null;
      if (!size) return void show("\n");
      const word = new TextDecoder().decode(line.subarray(0, size)).trim().toLowerCase();
      if (["yes", "y", "no", "n"].includes(word)) return word.startsWith("y");
    }
  } finally {
    input.close();
  }
}
