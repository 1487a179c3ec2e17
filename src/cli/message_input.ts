import { HailError } from "../errors.ts";
import type { Terminal } from "./terminal.ts";

/** The words as one message. Stdin is read only when there are none, since it may never close. */
export async function messageFrom(words: readonly string[], terminal: Terminal): Promise<string> {
  if (words.length > 0 && words.join(" ") !== "-") return words.join(" ");
  if (words.length === 0 && terminal.isInputTerminal) {
    throw new HailError(
      "usage",
      'there is no message. Give one in quotes, or pipe it in: hail <agent> "message"',
    );
  }
  return await terminal.readInput();
}
