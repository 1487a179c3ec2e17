import { HailError } from "../../base/errors.ts";
import { maskedEnd } from "../../base/text/mask_secrets.ts";
import { plainText } from "../../base/text/plain_text.ts";
import type { Ending, Job, RunOptions } from "../../runner/job.ts";
import { SH } from "../../runner/local_shell.ts";
import { plainJob } from "../../runner/plain_job.ts";

export function shellJob(script: string, ...args: string[]): Job {
  return plainJob({ argv: [SH, "-c", script, "install", ...args], secretVariables: [], timeoutSeconds: 60 });
}

/** What one step of a deploy printed. Throws unless it succeeded. `place` is the machine that it ran on. */
export async function outputOf(
  place: string,
  signal: AbortSignal,
  run: (options: RunOptions) => Promise<Ending>,
): Promise<string> {
  let output = "";
  const ending = await run({ signal, onOutput: (text) => output += text });
  if (ending.kind === "exited" && ending.code === 0) return plainText(output).trim();
  signal.throwIfAborted();
  if (ending.kind === "not_started") throw ending.error;
  if (ending.kind !== "exited") {
    throw new HailError(
      "temporary",
      `the connection to ${place} broke. It has either what it had or the whole new hail. Deploy again.`,
    );
  }
  const said = maskedEnd(ending.stderr.replace(/^install: /gm, ""), 900);
  throw new HailError(
    "could_not_run",
    `nothing was installed. On ${place}: ${said || `exit code ${ending.code}`}`,
  );
}
