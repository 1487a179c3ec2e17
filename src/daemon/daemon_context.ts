import type { Environment } from "../config/environment.ts";
import type { Journal } from "../store/journal.ts";
import type { Log } from "./log.ts";

/** What the daemon's parts share. */
export interface DaemonContext {
  readonly environment: Environment;
  readonly journal: Journal;
  readonly log: Log;
  /** Aborts when no new send may begin. */
  readonly closing: AbortSignal;
  /** Aborts a little later, and ends the sends under way. */
  readonly closed: AbortSignal;
  /** To be called after any change that an asker or another part may be waiting for. */
  readonly onChange: () => void;
  /** Resolves once any edit of the config so far has been taken in. */
  readonly refreshSettings: () => Promise<unknown>;
}
