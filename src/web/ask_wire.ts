// What the daemon and the page say to each other about a new ask. Like wire.ts, it imports nothing.

/** Where an ask can be followed. With `approval`, nothing runs until that is given. */
export interface Placed {
  readonly thread: string;
  readonly approval?: string;
}
