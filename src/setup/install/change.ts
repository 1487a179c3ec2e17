import type { Runner } from "../../runner/runner.ts";
import type { Setup } from "./plan.ts";

export interface ChangeOptions extends Setup {
  readonly runner: Runner;
  readonly signal: AbortSignal;
  /** Goes ahead where the user wrote or edited something, and keeps a copy of it. */
  readonly force: boolean;
  /** Finds out what would change, and fails where the real run would refuse, but writes nothing. */
  readonly dryRun: boolean;
}

/** What an install or uninstall did about one part, or would do. */
export interface Change {
  readonly action: "add" | "update" | "replace" | "remove" | "restore" | "keep";
  readonly target: string;
  readonly label: string;
  readonly path: string;
  readonly note?: string;
}
