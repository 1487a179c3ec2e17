import type { Environment } from "../config/environment.ts";

/** An agent program that is on this machine. */
export interface LocalProgram {
  readonly environment: Environment;
  /** Its executable. */
  readonly path: string;
  /** Whether `hail install` has been run for it. */
  readonly isInstalled: boolean;
  readonly signal: AbortSignal;
  /** What it prints for these arguments, or undefined if it fails or is slow. A start is costly: check files first. */
  output(...args: string[]): Promise<string | undefined>;
  /** Its version, if that is known to be before `least`. This starts it. */
  versionBefore(least: string): Promise<string | undefined>;
}

/**
 * Says why the program's sessions cannot reach hail, and what to do, or else nothing. The words follow its name, as
 * in "claude: hail's mod is not installed. Run: hail install claude-code". Each is listed in setup/route_gaps.ts.
 */
export type RouteCheck = (program: LocalProgram) => string | undefined | Promise<string | undefined>;
