// What the daemon and the page say to each other. The browser's code is checked against it, so it imports nothing.

export interface Me {
  readonly device: string;
  readonly host: string;
}

export interface SessionRow {
  readonly id: string;
  readonly name: string;
  readonly dir: string;
  readonly thread: string;
  readonly state: "idle" | "busy" | "waiting" | "failed" | "offline" | "ended";
}

/** Something that waits for the person: a question, or a prepared request that nobody is asking about. */
export interface Card {
  readonly id: string;
  readonly kind: "question" | "approval";
  readonly thread: string;
  readonly title: string;
  readonly from: string;
  readonly body: string;
  readonly created: number;
  /** Its body is shown as it is, and its no is called Deny. */
  readonly isApproval: boolean;
  /** Empty for an approval that may not be given on a phone. */
  readonly choices: readonly { readonly label: string; readonly style?: "primary" | "danger" }[];
  readonly allowsText: boolean;
  readonly attachments: readonly { readonly name: string; readonly size: number; readonly url: string }[];
}

export interface ThreadRow {
  readonly id: string;
  readonly title: string;
  readonly who: string;
  readonly last: number;
  readonly state: "running" | "stopped" | "quiet";
}

/** An entry of a session, or a message of a thread. */
export interface PageLine {
  /** Rises. A page that reconnects gives the last that it has. */
  readonly seq: number;
  readonly ts: number;
  readonly role: "user" | "assistant" | "tool" | "notice" | "error";
  readonly who?: string;
  readonly text: string;
  /** For the end of a call: a heading, and a line for each file that changed. */
  readonly changes?: string;
}

export interface ThreadState {
  readonly isStopped: boolean;
  /** The agents that are at work in it. */
  readonly running: readonly string[];
  /** Whom the person asked last, and how. */
  readonly lastAsk?: { readonly agent: string; readonly mode: string; readonly folder?: string };
}

export interface AgentRow {
  readonly name: string;
  readonly description: string;
}

export type PageFrame =
  | { readonly kind: "sessions"; readonly sessions: readonly SessionRow[] }
  /** The end of what a session said last. */
  | { readonly kind: "preview"; readonly session: string; readonly text: string }
  /** Sent once, before the first `waiting` that names it. */
  | { readonly kind: "card"; readonly card: Card }
  | {
    readonly kind: "waiting";
    /** `isOverdue` asks the page to say that it has no answer on its way. */
    readonly cards: readonly {
      readonly id: string;
      readonly deadline?: number;
      readonly isOverdue?: boolean;
    }[];
  }
  | { readonly kind: "threads"; readonly threads: readonly ThreadRow[] }
  | { readonly kind: "lines"; readonly lines: readonly PageLine[]; readonly omitsEarlier: boolean }
  /** The reply that is streaming: the first `keep` units of what the page has, and then `text`. */
  | { readonly kind: "draft"; readonly keep: number; readonly text: string }
  | { readonly kind: "thread"; readonly state: ThreadState }
  /** The last frame. The listener may go off with it, so the page could not learn this by asking again. */
  | { readonly kind: "revoked" }
  | { readonly kind: "beat" };
