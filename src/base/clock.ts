/** The time, as the entry point hands it in. Tests hand in one that they can move. */
export interface Clock {
  /** Unix seconds with a fraction, as the journal stores them. Anybody may set this clock at any moment. */
  now(): number;
  /** Whole seconds since the machine started, sleep included. All processes share it, and it cannot be set. */
  uptime(): number;
  /** Differs after each start of the machine. Undefined where the system has none. It costs a process. */
  bootId(): string | undefined;
}

export const DAY_SECONDS = 86_400;
