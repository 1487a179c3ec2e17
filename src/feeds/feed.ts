import type { JsonObject } from "../base/text/json.ts";

// Every text here is an agent's, and free of control characters. Times are Unix seconds.

export interface ScheduledJob {
  readonly agent: string;
  readonly id?: string;
  readonly name?: string;
  readonly state?: string;
  readonly enabled: boolean;
  readonly schedule?: string;
  readonly nextRun?: number;
  /** What was given for the next run, where that is no time. */
  readonly oddNextRun?: string;
  /** It should have started before it was listed, which suggests that its scheduler is not running. */
  readonly isOverdue?: boolean;
  readonly lastRun?: number;
  readonly lastStatus?: string;
  readonly lastError?: string;
}

export interface ListedReport {
  /** As `spelledId` gives it. */
  readonly id: string;
  readonly created?: number;
  /** For a file, which can be rewritten under its id: when it last was, by its own machine's clock. */
  readonly revision?: number;
  /** The start of the answer, on one line. */
  readonly preview: string;
  readonly job?: string;
  readonly jobName?: string;
  readonly size?: number;
  readonly failed?: boolean;
  /** What else a `feed_command` said of it. */
  readonly extra?: JsonObject;
}

export interface InboxItem extends ListedReport {
  readonly agent: string;
  readonly seen: boolean;
}

/** The reports that are read: these ids, each up to a revision, and those created at or before the mark. */
export interface Seen {
  readonly ids: ReadonlyMap<string, number>;
  readonly mark?: number;
}

/** The newest that are unread, those and the newest that are read, or every one that is unread. */
export type InboxScope = "unread" | "all" | "backlog";

export interface ReportListing {
  readonly items: readonly ListedReport[];
  /** The part of a backlog that is too old to be listed. These have no preview. */
  readonly older?: readonly ListedReport[];
  /** True where there may be older reports than these. */
  readonly hasMore: boolean;
}

/** One agent's jobs and reports. Each method starts one process, and throws a `HailError` if it fails. */
export interface AgentFeed {
  jobs(all: boolean): Promise<Omit<ScheduledJob, "agent">[]>;
  /** It may give more than `scope` asks for. */
  inbox(seen: Seen, scope: InboxScope): Promise<ReportListing>;
  /** Takes the id as the agent knows it. Undefined if there is no such report. */
  read(id: string): Promise<{ text: string; isCut?: boolean; revision?: number } | undefined>;
}
