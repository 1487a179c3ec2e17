import { shellPath } from "../base/text/shell_quote.ts";
import type { Job } from "./job.ts";
import { SH } from "./local_shell.ts";
import { REFUSE_FUNCTION } from "./reports.ts";
import mountsScript from "./sandbox/mounts.sh" with { type: "text" };
import programFilesScript from "./sandbox/program_files.sh" with { type: "text" };
import sandboxScript from "./sandbox/sandbox.sh" with { type: "text" };

/** A missing program must look the same with a script in front of it as without. */
const OPENING = `${REFUSE_FUNCTION}
command -v "$1" >/dev/null || exit 127`;

/** Paths of the user's as words of sh. One that starts with `$` is a preset's, and names variables. */
function pathWords(paths: readonly string[]): string {
  return paths.map((path) => path.startsWith("$") ? `"${path}"` : shellPath(path)).join(" ");
}

/** The words that go before the job's own, so that its script runs first and its sandbox holds it. */
export function launcherOf({ script, wrapper, sandbox }: Job): string[] {
  if (!script && !wrapper && !sandbox) return [];
  const ending = sandbox
    ? [
      mountsScript,
      programFilesScript,
      sandboxScript,
      `sandbox ${pathWords(sandbox.readable)} -- ${pathWords(sandbox.writable)} -- "$@"`,
    ]
    : ['exec "$@"'];
  const start = wrapper ? ["launch() {", ...ending, "}", wrapper] : ending;
  return [SH, "-c", [OPENING, script ?? "", ...start].join("\n"), "hail"];
}
