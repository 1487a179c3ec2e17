import { dirname } from "node:path";
import type { Runner } from "../../runner/runner.ts";
import { EXTENSION } from "./pi_extension.ts";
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

/** An extension's files count as one change to their folder. A file with a note keeps its own line. */
export function summarized(changes: readonly Change[]): Change[] {
  const files = changes.filter(({ label, note }) => label === EXTENSION && !note);
  const [first] = files;
  if (!first) return [...changes];
  const action = files.every((file) => file.action === first.action)
    ? first.action
    : files.some((file) => file.action === "remove")
    ? "remove"
    : "update";
  const folder = { ...first, action, path: dirname(first.path) };
  return changes.flatMap((change) => change === first ? [folder] : files.includes(change) ? [] : [change]);
}
