import { excerpt } from "./text/characters.ts";
import { duration } from "./text/times.ts";

/** What a check is called among the steps of its call. */
export const CHECK_STEP = { tool: "Check", id: "hail-check" };

/** How the command of `--check` ended. The names are those of the JSON output, and the texts are masked. */
export interface CheckReport {
  readonly command: string;
  /** True only where it was seen to exit 0. */
  readonly passed: boolean;
  /** Absent where it timed out, or could not be run to its end. */
  readonly exit_code?: number;
  readonly timed_out?: true;
  readonly seconds: number;
  /** The end of stdout and stderr together. */
  readonly output: string;
}

/** One or two words, such as "failed (2)". */
export function checkVerdict({ passed, exit_code: code, timed_out: isLate }: CheckReport): string {
  if (passed) return "passed";
  return isLate ? "timed out" : code === undefined ? "not run" : `failed (${code})`;
}

/** The line for a check that passed. Empty for any other, whose failure is the call's error. */
export function checkPassText(check: CheckReport | undefined): string {
  return check?.passed ? `check passed in ${duration(check.seconds)}: ${excerpt(check.command, 200)}` : "";
}

/** What went wrong, with the end of the output. */
export function checkFailureText(
  { command, exit_code: code, timed_out, seconds, output }: CheckReport,
): string {
  const how = timed_out
    ? `timed out after ${duration(seconds)}, the call's --timeout`
    : code === undefined
    ? "could not be run to its end"
    : `failed with exit code ${code}`;
  return `the check ${how}: ${excerpt(command, 200)}${output && `\n${output}`}`;
}
