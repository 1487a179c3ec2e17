// What the daemon and the page say to each other about a new ask. Like wire.ts, it imports nothing.

/** A folder on an agent's machine. */
export interface ProjectRow {
  /** From `~` where it is in the home folder. */
  readonly folder: string;
  /** The mode that an ask starts from there. */
  readonly mode: string;
  /** False on another machine, where it shows only once an ask runs. */
  readonly lacksGit: boolean;
}

export interface AgentRow {
  readonly name: string;
  readonly description: string;
  /** Absent for this machine. */
  readonly host?: string;
  /** The first is where it starts. Empty if hail cannot choose its folder. */
  readonly projects: readonly ProjectRow[];
  /** For any other folder. */
  readonly mode: string;
  /** The levels that it can be given, its own first. */
  readonly permissions: readonly string[];
  readonly takesPhotos: boolean;
}

/** What is known of an ask before it is sent. */
export interface AskOutlook {
  readonly cannotEdit: boolean;
}

/** Where an ask can be followed. With `approval`, nothing runs until that is given. */
export interface Placed {
  readonly thread: string;
  readonly approval?: string;
  /** What the person should know before they leave it to run. */
  readonly warnings?: readonly string[];
}
