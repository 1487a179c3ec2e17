/** What --on starts on the other machine. */
export const RELAY_COMMAND = "_on";

/** The commands that `--on` runs on another machine. They read or steer: none sets up, approves or deletes. */
export const RELAYED_COMMANDS: ReadonlySet<string> = new Set([
  "tasks",
  "status",
  "wait",
  "tail",
  "steer",
  "cancel",
  "retry",
  "diff",
  "recap",
  "jobs",
  "inbox",
  "log",
  "search",
  "threads",
  "thread",
  "usage",
  "note",
  "stop",
  "resume",
]);
