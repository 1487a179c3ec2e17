import { countBytes } from "../../text/characters.ts";

const MIB = 1024 * 1024;
const MAX_REPLY_BYTES = 8 * MIB;
export const MAX_EVENT_BYTES = 16 * MIB;

/** What an agent's output amounts to. */
export interface Reading {
  /** The answer, or the agent's words about its failure. Empty if there is neither. */
  readonly text: string;
  /** Set where the output itself shows a failure, whatever the exit code. */
  readonly failure?: "error" | "usage_limit";
  /** Why there is no text, or why it is not whole. Continues a sentence that starts with the agent's name. */
  readonly remark?: string;
  /** True where the output shows that the agent failed before it did anything. */
  readonly didNoWork?: boolean;
}

/** Turns one program's stdout into a reply, as it arrives. No output makes it throw or crawl. */
export interface ReplyReader {
  /** Takes the next piece, and returns the reply text that it adds. */
  push(piece: string): string;
  /** True once the output has passed its limit. Further pieces are dropped. */
  readonly isOverLimit: boolean;
  /** Whether the format's own end has come, so that the program has nothing more to say. */
  isComplete(): boolean;
  /** The reply so far. */
  partial(): string;
  finish(exit: { readonly code: number; readonly stderr: string }): Reading;
}

/** Text that stops growing at a limit in bytes. */
export class BoundedText {
  text = "";
  isOverLimit = false;
  #bytes = 0;

  constructor(readonly limit = MAX_REPLY_BYTES) {}

  /** Returns what was added. */
  append(piece: string): string {
    this.#bytes += countBytes(piece);
    this.isOverLimit = this.#bytes > this.limit;
    if (this.isOverLimit) return "";
    this.text += piece;
    return piece;
  }
}

const USAGE_LIMIT =
  /(?:hit|reached) your .{0,40}limit|(?:usage|rate|hour|weekly)[ _]limit|quota exceeded|(?:\(|HTTP |status:? |Error: )429\b/i;

/** Sorts a failure by its words. Only for failures: an ordinary answer may well speak of limits. */
export function failureKind(words: string): "error" | "usage_limit" {
  return USAGE_LIMIT.test(words.slice(-500)) ? "usage_limit" : "error";
}
