import type { Attachment } from "../../base/attachment.ts";
import type { Event } from "../../base/event.ts";
import { countBytes } from "../../base/text/characters.ts";
import { type JsonObject, valueAt } from "../../base/text/json.ts";
import { type Conversation, sumOfKnown, type Usage } from "../../base/usage.ts";
import type { JobInput } from "../../runner/job.ts";
import type { Permissions } from "../permissions.ts";

const MAX_REPLY_BYTES = 8 * 1024 * 1024;

/** What an agent's output amounts to. */
export interface Reading {
  /** The answer, or the agent's words about its failure. Empty if there is neither. */
  readonly text: string;
  /** Set where the output itself shows a failure, whatever the exit code. */
  readonly failure?: "error" | "usage_limit" | "overloaded" | "signed_out" | "cut" | "out_of_turns";
  /** When the usage limit resets, in Unix seconds. */
  readonly resetsAt?: number;
  /** Why there is no text, or why it is not whole. Continues a sentence that starts with the agent's name. */
  readonly remark?: string;
  /** Why hail has not let the program take the message, as a sentence. It goes with the failure `error`. */
  readonly refusal?: string;
  /** True where the output shows that the agent failed before it did anything. */
  readonly didNoWork?: boolean;
  /** An exit code that the program gives for a failure which it got over. */
  readonly excusesExitCode?: number;
}

export const CUT_OFF = {
  failure: "cut",
  remark: "reached its limit on output, so the answer is cut off",
} as const;

export const OUT_OF_TURNS = {
  failure: "out_of_turns",
  remark: "reached its limit on turns before the work was done",
} as const;

export const FILTERED = {
  failure: "cut",
  remark: "was stopped by its provider's content filter",
} as const;

export const BROKE_OFF = {
  failure: "cut",
  remark: "lost its model's answer midway, so it is cut off",
} as const;

export const LEFT_WORK = {
  failure: "cut",
  remark: "did not finish its background work",
} as const;

export const IN_A_LOOP = {
  failure: "out_of_turns",
  remark: "kept repeating itself, and was stopped before the work was done",
} as const;

/** What the output tells besides the reply. */
export interface Trace {
  /** The program's own name for the conversation. */
  readonly conversationId?: string;
  /** Whether the model has said or done anything, where the output shows that. */
  readonly hasWorked?: boolean;
  readonly usage: Usage;
  /** The tools that the agent was not allowed to use, although the call went on. Each is one short, clean line. */
  readonly denied?: readonly string[];
  /** What the caller should know of an answer that is whole. Continues a sentence that starts with the agent's name. */
  readonly warning?: string;
  /** True where the output shows that the conversation to resume is gone. */
  readonly isConversationLost?: boolean;
}

export interface Exit {
  readonly code: number;
  readonly stderr: string;
}

/** Takes in what a preset's `session.record` prints once the program has ended, before the reader's `finish`. */
export interface RecordReader {
  /** The conversation whose record can add something, if any. `known` is the one that hail named or resumed. */
  wantedRecord(stderr: string, known: string | undefined): string | undefined;
  /** `record` is empty if it could not be read. Says "again" while the agent's work goes on without the program. */
  takeRecord(record: string): "again" | void;
}

/** Turns one program's stdout into events and a reply, as it arrives. No output makes it throw or crawl. */
export interface ReplyReader {
  push(piece: string): void;
  /** The events since the last call, in order. Usage is in `trace`, and the ending comes from `finish`. */
  takeEvents(): Event[];
  /** True where the reply is the program's stdout, and not a text inside its JSON. */
  readonly isPlainText: boolean;
  /** True once the output has passed its limit. Further pieces are dropped. */
  readonly isOverLimit: boolean;
  /** Whether the format's own end has come, so that the program has nothing more to say. */
  isComplete(): boolean;
  /** For a program that may need longer than most, after that end, before it exits or goes on. */
  readonly lingerMs?: number;
  /** True while the program has answered, and stays only for work that it has left in the background. */
  readonly isWaitingForOwnWork?: boolean;
  /** True once the program is only retrying what cannot succeed. */
  readonly isHopeless: boolean;
  /** Complete only after `finish`. */
  readonly trace: Trace;
  readonly record?: RecordReader;
  /** The reply so far. */
  partial(): string;
  finish(exit: Exit): Reading;
}

/** What a dialogue puts to its program. */
export interface Turn {
  readonly prompt: string;
  readonly attachments: readonly Attachment[];
  /** The JSON Schema that the reply is to fit. */
  readonly schema?: JsonObject;
  readonly resumed?: Conversation;
  /** Absent in the read-only modes, where every request for permission is refused. */
  readonly permissions?: Permissions;
  /** Whether the agent's files are on this machine. */
  readonly isLocal: boolean;
  /** Gives the UUIDs of hail's messages, where those must be the same in a replay. */
  readonly newId?: () => string;
}

/** hail's side of a protocol in which it must go on talking to the program. */
export interface Dialogue {
  begin(line: JobInput): void;
  /** Asks the program to stop its work, and gives it a moment to. */
  cancel(): Promise<void>;
  /**
   * Gives the working agent another message, for its next step. The run then lasts until the agent has dealt with it.
   * False if the program has certainly not taken it, as when its turn is over or has not begun. Never rejects.
   */
  steer?(text: string): Promise<boolean>;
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
  /(?:hit|reached|exhausted|exceeded) your .{0,40}(?:limit|quota)|(?:usage|rate|hour|weekly)[ _]limit|quota exceeded|resource_exhausted|(?:\(|HTTP |status:? |Error: )429\b/i;

const OVERLOADED = /\boverloaded|(?:\(|HTTP |status:? |Error: )(?:50[234]|529)\b/i;

/** Sorts a failure by its HTTP status or its words. Only for failures: an answer may well speak of limits. */
export function failureKind(words: string, status?: unknown): NonNullable<Reading["failure"]> {
  if (status === 401) return "signed_out";
  if (status === 429 || USAGE_LIMIT.test(words.slice(-500))) return "usage_limit";
  return OVERLOADED.test(`${words.slice(-500)} HTTP ${Number(status)}`) ? "overloaded" : "error";
}

/** A failure in the program's own words, after what it had answered by then. */
export function failedReading(answer: string | undefined, reason: string, status?: unknown): Reading {
  return { text: [answer, reason].filter(Boolean).join("\n\n"), failure: failureKind(reason, status) };
}

/** Usage as Gemini CLI, agy and goose write it. */
export function tokenCounts(counts: unknown): Usage {
  return {
    inputTokens: sumOfKnown(valueAt(counts, "input_tokens")),
    outputTokens: sumOfKnown(valueAt(counts, "output_tokens")),
  };
}
