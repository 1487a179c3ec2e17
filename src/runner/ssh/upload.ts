import { settlesBefore, settlesWithin } from "../../base/async.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import type { Child } from "../child.ts";
import type { Ending, RunOptions } from "../job.ts";
import { reportFunction } from "../reports.ts";
import type { SpawnContext } from "../spawn_context.ts";
import { SSH_FAILED, withSsh } from "./client.ts";
import { explainSshFailure, type SshFailure } from "./failure.ts";
import { REMOTE_SHELL } from "./remote_script.ts";
import { withRetries } from "./run.ts";
import { RemoteOutput, unanswered } from "./supervised.ts";

const START_LIMIT_MS = 30_000;
const CLOSE_LIMIT_MS = 1000;

export interface SshUpload {
  readonly host: string;
  /** Runs in the far side's home, and must itself tell whole input from input that was cut short. */
  readonly argv: readonly string[];
  readonly bytes: Uint8Array;
}

/** One compound command, so that the shell has read all of it before the bytes follow. */
function uploadScript(argv: readonly string[], mark: string): string {
  return `
${reportFunction(mark)}
{
cd || :
report start
report start >&2
${shellCommand(argv)}
report exit "$?"
exit
}
`;
}

async function feed(
  ssh: Child,
  output: RemoteOutput,
  { argv, bytes }: SshUpload,
  signal: AbortSignal,
): Promise<void> {
  const started = Promise.withResolvers<void>();
  output.onStart = () => {
    started.resolve();
    ssh.endInput(bytes);
  };
  ssh.send(uploadScript(argv, output.mark));
  const over = settlesBefore(Promise.race([ssh.exited, output.ended]), signal);
  if (!await settlesWithin(Promise.race([started.promise, over]), START_LIMIT_MS)) return;
  if (await over) await settlesWithin(ssh.exited, CLOSE_LIMIT_MS);
}

/** On a connection of its own, so that it holds up no call on the shared one, and ends when hail does. */
export function runUpload(
  upload: SshUpload,
  { signal, onOutput }: RunOptions,
  context: SpawnContext,
): Promise<Ending> {
  const { host } = upload;
  return withRetries(async (): Promise<Ending | SshFailure> => {
    const output = new RemoteOutput();
    const call = { host, command: REMOTE_SHELL, ...output.listeners(onOutput) };
    const sshCode = await withSsh(call, context, async (ssh) => {
      await feed(ssh, output, upload, signal);
      return ssh.hasExited ? ssh.exited : undefined;
    });
    const stderr = output.stderr.text;
    if (output.code !== undefined) return { kind: "exited", code: output.code, stderr };
    if (signal.aborted) return { kind: "stopped", isConfirmed: false, stderr };
    if (output.has("start")) return { kind: "disconnected", stderr };
    return sshCode === SSH_FAILED ? explainSshFailure(host, stderr) : unanswered(host, output, sshCode);
  }, signal);
}
