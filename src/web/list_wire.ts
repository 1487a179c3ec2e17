// What the daemon tells the page's lists. The browser's code is checked against it, so it imports only other wire types.

import type { CardFile } from "./card_wire.ts";
import type { Part } from "./text_wire.ts";

/** A thread, or a task of another machine, as one row. */
export interface WorkRow {
  /** Of the thread, or of what the other machine has. */
  readonly id: string;
  readonly title: string;
  readonly who: string;
  readonly time?: number;
  readonly badge: string;
  readonly tone: "asking" | "busy" | "failed" | "idle" | "ended";
  /** One line: what it is doing, how it ended, or what a search found. */
  readonly detail?: string;
  /** Such as `3 files +40 -2`. */
  readonly changes?: string;
  /** The id of the thread's last message, by which threads are ordered, paged and marked as read. */
  readonly last?: number;
  readonly isUnread?: boolean;
  /** The `seq` of the line that a search has found. */
  readonly found?: number;
  /** Set where a search has found a live session, whose id this is. */
  readonly isSession?: boolean;
  readonly host?: string;
  /** Set for what can be opened only on its own machine. */
  readonly isElsewhere?: boolean;
}

export interface WorkSections {
  readonly waiting: readonly WorkRow[];
  readonly running: readonly WorkRow[];
  readonly ended: readonly WorkRow[];
}

export interface ListedSession {
  readonly id: string;
  readonly name: string;
  readonly program: string;
  readonly title: string;
  readonly dir: string;
  readonly thread: string;
  readonly state: "idle" | "busy" | "waiting" | "failed" | "held" | "offline" | "ended";
  readonly time: number;
  /** A later conversation has its name. */
  readonly isEarlier: boolean;
  /** Its last event, if it is between turns and the page has not shown that one. */
  readonly unread?: number;
}

export interface PageNotice {
  readonly id: string;
  readonly title: string;
  readonly from: string;
  readonly time: number;
  readonly parts: readonly Part[];
  readonly attachments: readonly CardFile[];
}

export interface ThreadsPage {
  readonly rows: readonly WorkRow[];
  readonly hasMore: boolean;
}

export interface SearchPage extends ThreadsPage {
  /** From 0 to 1, while the index is catching up. */
  readonly indexedShare?: number;
}

export interface HostsReport {
  readonly work: WorkSections;
  readonly unreached: readonly { readonly host: string; readonly problem: string }[];
  /** Some host has yet to answer, so the page asks again soon. */
  readonly isAsking: boolean;
}

export interface FarTaskView {
  readonly title: string;
  readonly facts: string;
  readonly time: number;
  readonly isActive: boolean;
  readonly remark: string;
  readonly error: string;
  readonly parts: readonly Part[];
}

export type ListFrame =
  | { readonly kind: "home"; readonly work: WorkSections }
  /** The newest, and the count of all. */
  | { readonly kind: "notices"; readonly notices: readonly PageNotice[]; readonly count: number }
  | { readonly kind: "sessions"; readonly sessions: readonly ListedSession[] }
  /** The first page. */
  | ({ readonly kind: "threads" } & ThreadsPage)
  /** The open session has an unread mark, which the page is to clear. */
  | { readonly kind: "unread"; readonly session: string; readonly last: number };
