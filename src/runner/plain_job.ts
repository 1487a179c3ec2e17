import { shellPath } from "../base/text/shell_quote.ts";
import type { Job } from "./job.ts";

/** A job with no input, variables or folders for PATH but those given. Its secrets must be named, even if none. */
export function plainJob(
  given: Pick<Job, "argv" | "secretVariables" | "timeoutSeconds"> & Partial<Job>,
): Job {
  return { input: "", variables: {}, path: [], programWord: shellPath(given.argv[0]), ...given };
}
