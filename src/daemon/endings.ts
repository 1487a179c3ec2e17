/** Why a daemon ends. `needsSuccessor` is set where another should follow it at once. */
export const DAEMON_ENDINGS = {
  stopped: { words: "as it was told to", needsSuccessor: false },
  idle: { words: "being idle", needsSuccessor: false },
  replaced: { words: "to make way for another", needsSuccessor: true },
  otherSettings: { words: "to make way for one with an asker's other settings", needsSuccessor: true },
  journalGone: { words: "since its journal was deleted or replaced", needsSuccessor: true },
  lockGone: { words: "since its lock file was deleted", needsSuccessor: true },
} as const;

export type DaemonEnding = keyof typeof DAEMON_ENDINGS;
