import { basename } from "node:path";
import { HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { MASK, maskSecrets } from "../../base/text/mask_secrets.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import type { Job } from "../../runner/job.ts";
import type { InstallContext } from "./plan.ts";

const SHORTEST_SECRET = 6;
const OUTPUT = { characters: 8192, beyond: "keep end" } as const;

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The end of a program's complaint. It may quote the user's `settings`, any of which may be a secret. */
export function complaintOf(said: string, settings: unknown): string {
  const secrets = stringsIn(settings).filter(({ length }) => length >= SHORTEST_SECRET);
  const hidden = secrets.sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, MASK), plainText(said));
  return excerpt(maskSecrets(hidden).trim().split("\n").slice(-3).join(" "), 300);
}

/** Runs an agent's own command for adding a server. Throws unless it succeeds and `isDone` agrees. */
export async function runAgentCommand(
  job: Job,
  { runner, signal }: InstallContext,
  { path, settings, isDone }: { path: string; settings: unknown; isDone: () => boolean },
): Promise<void> {
  const { ending, output } = await collectOutput(runner, job, signal, OUTPUT);
  signal.throwIfAborted();
  if (ending.kind === "not_started") throw ending.error;
  if (ending.kind === "exited" && ending.code === 0 && isDone()) return;

  const program = basename(job.argv[0]);
  const fault = ending.kind !== "exited"
    ? `did not finish within ${job.timeoutSeconds} s`
    : ending.code === 0
    ? `added nothing to ${path}, and may have written elsewhere`
    : `exited ${ending.code}`;
  const said = complaintOf(ending.stderr.trim() || output, settings);
  throw new HailError(
    "could_not_run",
    `"${program} ${job.argv.slice(1, 3).join(" ")}" ${fault}${said && ` (${said})`}. ` +
      `Check its config file and its version, or add by hand what --print shows.`,
  );
}
