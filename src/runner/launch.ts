import { shellPath } from "../text/shell_quote.ts";
import type { Job } from "./job.ts";
import { SH } from "./local_shell.ts";
import sandboxScript from "./sandbox.sh" with { type: "text" };

const REFUSED = 125;
const REFUSAL_MARK = "hail refuses: ";

/** A missing program must look the same with a script in front of it as without. */
const OPENING = `refuse() { printf '\\n%s%s\\n' '${REFUSAL_MARK}' "$1" >&2; exit ${REFUSED}; }
command -v "$1" >/dev/null || exit 127`;

/** A path of the user's as a word of sh. One that starts with `$` is a preset's, and names variables. */
function pathWord(path: string): string {
  return path.startsWith("$") ? `"${path}"` : shellPath(path);
}

/** The words that go before the job's own, so that its script runs first and its sandbox holds it. */
export function launcherOf({ script, sandbox }: Job): string[] {
  if (!script && !sandbox) return [];
  const ending = sandbox
    ? [sandboxScript, `sandbox ${sandbox.writable.map(pathWord).join(" ")} -- "$@"`]
    : ['exec "$@"'];
  return [SH, "-c", [OPENING, script ?? "", ...ending].join("\n"), "hail"];
}

/** Why a job's script or sandbox did not let its program start, if that is how it ended. */
export function launchRefusal({ code, stderr }: { code: number; stderr: string }): string | undefined {
  const at = stderr.lastIndexOf(`\n${REFUSAL_MARK}`);
  if (code !== REFUSED || at < 0) return undefined;
  return stderr.slice(at + 1 + REFUSAL_MARK.length).trim();
}
