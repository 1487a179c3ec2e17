import type { JsonObject } from "../text/json.ts";

// Every text here is an agent's, and free of control characters. Times are Unix seconds.

export interface ScheduledJob {
  readonly agent: string;
  readonly id?: string;
  readonly name?: string;
  readonly state?: string;
  readonly enabled: boolean;
  readonly schedule?: string;
  readonly nextRun?: number;
  readonly lastRun?: number;
  readonly lastStatus?: string;
}

export interface Delivery {
  /** As `spelledId` gives it. */
  readonly id: string;
  readonly created?: number;
  /** The start of the answer, on one line. */
  readonly preview: string;
  readonly job?: string;
  readonly jobName?: string;
  readonly size?: number;
  readonly failed?: boolean;
  /** What else a `feed_command` said of it. */
  readonly extra?: JsonObject;
}

export interface InboxItem extends Delivery {
  readonly agent: string;
  readonly seen: boolean;
}

/** The reports that are read: those with these ids, and those created at or before the mark. */
export interface Seen {
  readonly ids: ReadonlySet<string>;
  readonly mark?: number;
}

export interface Deliveries {
  readonly items: readonly Delivery[];
  /** True where there may be older reports than these. */
  readonly hasMore: boolean;
}

/** One agent's jobs and reports. Each method starts one process, and throws a `HailError` if it fails. */
export interface Feed {
  jobs(all: boolean): Promise<Omit<ScheduledJob, "agent">[]>;
  /** It may leave out what is in `unwanted`. */
  inbox(unwanted: Seen): Promise<Deliveries>;
  /** Takes the id as the agent knows it. Undefined if there is no such report. */
  read(id: string): Promise<{ text: string; isCut?: boolean } | undefined>;
}
