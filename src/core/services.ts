import type { Config } from "../config/config.ts";
import type { Environment } from "../config/environment.ts";
import type { HumanSettings } from "../config/human.ts";
import type { Runner } from "../runner/runner.ts";
import type { Journal } from "../store/journal.ts";

/** The way that a request came in. */
export type Face = "cli" | "tui" | "library" | "telegram" | "page" | "mcp" | "http";

/** A server's caller is never the person, even one that gives no name. */
export function isServer(face: Face): boolean {
  return face === "mcp" || face === "http";
}

/** The outside world, as a face hands it to a capability. */
export interface Services {
  readonly environment: Environment;
  readonly config: Config;
  readonly runner: Runner;
  /** Opens the journal on first use. */
  readonly journal: () => Journal;
  readonly face: Face;
  /** Tells the caller of something that did not stop the work. */
  readonly warn: (message: string) => void;
  /** Tells the caller how the work is done, where nothing is amiss. Without it, `warn` does. */
  readonly inform?: (message: string) => void;
}

/** The outside world, for reaching the person. */
export interface HumanServices extends Omit<Services, "config"> {
  readonly settings: HumanSettings;
}
