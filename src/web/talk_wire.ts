// What the daemon and the page say to each other about one thread or one live session.

import type { CardFile } from "./card_wire.ts";
import type { PageStep, Part, PartsPatch } from "./text_wire.ts";

/** A tool's row. `/api/step` gives what it opens to, by `seq`. */
export interface StepRow extends Omit<PageStep, "parts"> {
  readonly seq: number;
}

/** What hail knows of a finished call besides its reply. */
export interface CallEnding {
  /** `/api/work` gives its steps, by this. */
  readonly call: number;
  readonly task?: string;
  /** Why it did not succeed. */
  readonly reason?: string;
  /** The permissions with which a retry would get further, for a call that was blocked. */
  readonly unblockedBy?: readonly string[];
  readonly warnings: readonly string[];
  readonly steps: number;
  /** A heading, and a line for each file. */
  readonly changes: readonly string[];
  /** Whether `/api/diff` gives its lines, by `call`. Those of a worktree go by the worktree. */
  readonly hasDiff: boolean;
  readonly check?: PageStep;
}

/** An entry of a session, or a message of a thread. A step's line comes again as the step moves on. */
export interface PageLine {
  readonly seq: number;
  readonly ts: number;
  readonly role: "user" | "assistant" | "tool" | "notice" | "error";
  readonly who?: string;
  /** Shown as it is. */
  readonly text?: string;
  readonly parts?: readonly Part[];
  /** The pictures and PDFs of an ask. */
  readonly files?: readonly CardFile[];
  readonly step?: StepRow;
  readonly ending?: CallEnding;
}

/** Oldest first. */
export interface LineBatch {
  readonly lines: readonly PageLine[];
  /** What `/api/earlier` takes as `before`, to give the lines in front of these. Absent at the start. */
  readonly earlier?: number;
}

/** A step of a call, a steer, or what its agent said between two. They stand in the order of their keys. */
export type WorkItem =
  | { readonly key: number; readonly step: StepRow }
  /** The thread has the same line, which stands for it once the call has ended. */
  | { readonly key: number; readonly steer: PageLine }
  | { readonly key: number; readonly patch: PartsPatch };

export interface OpenCall {
  readonly call: number;
  readonly agent: string;
  /** Such as "is working", or "waits for a free place". */
  readonly doing: string;
}

export interface WorktreeRow {
  readonly name: string;
  /** What the commands take. */
  readonly target: string;
  readonly agent: string;
  readonly state: "working" | "unapplied" | "applied";
  readonly summary: string;
  /** Where Apply brings the work. Absent if no project on this machine is known for it. */
  readonly folder?: string;
  readonly updated: number;
}

export interface RaceTable {
  readonly headings: readonly string[];
  readonly racers: readonly { readonly thread: string; readonly cells: readonly string[] }[];
}

/** What came of a message in a thread. */
export interface Said {
  /** Tells of a steer that did not arrive at once. */
  readonly text?: string;
  /** The request that must be approved first. */
  readonly approval?: string;
}

/** What came of Apply. With `isBlocked`, `conflicts` have kept it from changing any file. */
export interface ApplyResult {
  readonly text: string;
  readonly conflicts: readonly string[];
  readonly isBlocked: boolean;
}

export interface ThreadState {
  readonly exists: boolean;
  readonly title: string;
  readonly isStopped: boolean;
  readonly calls: readonly OpenCall[];
  /** The last ask of the person's, or else of anybody's. `settings` begin with its mode. */
  readonly place?: { readonly agent: string; readonly settings: readonly string[]; readonly folder?: string };
  readonly takesFollowUp: boolean;
  /** What became of the last request for an approval, unless it ran or something has been said since. */
  readonly request?: { readonly id: string; readonly text: string; readonly hasEnded: boolean };
  readonly worktrees: readonly WorktreeRow[];
  /** The tasks that can be tried again. */
  readonly retryable: readonly string[];
  readonly race?: RaceTable;
}

export interface SessionState {
  readonly name: string;
  readonly program: string;
  readonly folder: string;
  readonly thread: string;
  readonly state: "idle" | "busy" | "waiting" | "failed" | "held" | "offline" | "ended";
  /** The starts of the prompts that it has taken and not yet read. */
  readonly unread: readonly string[];
  /** The session that has its name now, as after /new, and the one that had it before. */
  readonly heir?: string;
  readonly forerunner?: string;
}

export type TalkFrame =
  /** A page that connects again gives `last` as `after`. Only a page that gave none is told of `earlier`. */
  | LineBatch & { readonly kind: "lines"; readonly last: number }
  /** The reply that a session is streaming. */
  | PartsPatch & { readonly kind: "draft" }
  /** The items of an open call that are new or have changed. */
  | { readonly kind: "work"; readonly call: number; readonly items: readonly WorkItem[] }
  | { readonly kind: "thread"; readonly state: ThreadState }
  /** Without `state`, there is no such session or it is not shared. */
  | { readonly kind: "session"; readonly state?: SessionState };
