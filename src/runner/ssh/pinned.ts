import { settlesBefore } from "../../base/async.ts";
import { shellCommand, shellQuote } from "../../base/text/shell_quote.ts";
import type { Environment } from "../../config/environment.ts";
import { Tail } from "../child.ts";
import type { Ending, Job, Remote, RunOptions } from "../job.ts";
import type { SpawnContext } from "../spawn_context.ts";
import { retireConnection, SSH_FAILED, sshArguments, type SshCall, withSsh } from "./client.ts";
import { explainSshFailure, type SshFailure } from "./failure.ts";
import { controlSocket, isShared } from "./shared_connection.ts";

/** One connection with a pinned key. The server's command gets the input and nothing else. */
export async function runPinned(
  job: Job,
  { host, socket }: Pick<SshCall, "host" | "socket">,
  { signal, onOutput, limits }: RunOptions,
  context: SpawnContext,
): Promise<Ending | SshFailure> {
  const stderr = new Tail();
  const wasShared = isShared(socket);
  let hasOutput = false;
  let hasReply = false;
  const onStdout = (text: string): void => {
    hasOutput = true;
    // `hail _pinned` sends carriage returns while its agent works. One that comes with a newline is the reply's.
    const reply = hasReply ? text : text.replace(/^\r+(?!\n)/, "");
    hasReply ||= reply !== "";
    onOutput(reply);
  };
  // ssh's own words go to a file, so that the command's stderr can never pass for a failure to log in.
  const log = Deno.makeTempFileSync({ prefix: "hail-ssh-" });
  try {
    const command = job.remote?.command ?? "true";
    const call = { host, socket, flags: ["-E", log], command, limits, onStdout, onStderr: stderr.push };
    const code = await withSsh(call, context, async (ssh) => {
      ssh.endInput(job.input);
      return await settlesBefore(ssh.exited, signal) ? ssh.exited : undefined;
    });
    if (code === undefined) {
      if (wasShared && !hasOutput) await retireConnection(host, socket, context);
      return { kind: "stopped", isConfirmed: false, stderr: stderr.text };
    }
    if (code !== SSH_FAILED || hasReply) return { kind: "exited", code, stderr: stderr.text };
    const sshSaid = Deno.readTextFileSync(log);
    // With nothing in the log, the 255 may be the command's own.
    return hasOutput || sshSaid.trim() === ""
      ? { kind: "disconnected", stderr: stderr.text }
      : explainSshFailure(host, sshSaid);
  } finally {
    Deno.removeSync(log);
  }
}

/** The same as one line of sh, for a shell that has none of hail's variables. */
export function pinnedCommandLine({ input }: Job, remote: Remote, environment: Environment): string {
  const variables = ["HOME", "SSH_AUTH_SOCK"].flatMap((name) =>
    environment.variables[name] ? `${name}=${environment.variables[name]}` : []
  );
  const ssh = sshArguments({ ...remote, socket: controlSocket(remote, environment) });
  return `printf %s ${shellQuote(input)} | ${shellCommand(["env", ...variables, "ssh", ...ssh])}`;
}

/** Logs in without opening a session, because any session would run the pinned command. */
export async function signInOnly(
  host: string,
  signal: AbortSignal,
  context: SpawnContext,
): Promise<Ending | SshFailure> {
  const stderr = new Tail();
  const signedIn = Promise.withResolvers<number>();
  const onStderr = (text: string): void => {
    stderr.push(text);
    if (/^Authenticated to /m.test(stderr.text)) signedIn.resolve(0);
  };
  const flags = ["-N", "-o", "LogLevel=VERBOSE"];
  const code = await withSsh({ host, flags, onStderr }, context, async (ssh) => {
    ssh.endInput();
    const over = Promise.race([signedIn.promise, ssh.exited]);
    return await settlesBefore(over, signal) ? over : undefined;
  });
  if (code === undefined) return { kind: "stopped", isConfirmed: true, stderr: "" };
  return code === SSH_FAILED ? explainSshFailure(host, stderr.text) : { kind: "exited", code: 0, stderr: "" };
}
