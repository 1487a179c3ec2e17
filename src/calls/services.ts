import type { Config } from "../config/config.ts";
import type { Environment } from "../config/environment.ts";
import type { Journal } from "../journal/journal.ts";
import type { Runner } from "../runner/runner.ts";

/** The outside world, as a face hands it to a capability. */
export interface Services {
  readonly environment: Environment;
  readonly config: Config;
  readonly runner: Runner;
  /** Opens the journal on first use. */
  readonly journal: () => Journal;
  /** Whether a caller who gives no name is the person. Over MCP it never is. */
  readonly isPersonsFace: boolean;
  /** Tells the caller of something that did not stop the work. */
  readonly warn: (message: string) => void;
}
