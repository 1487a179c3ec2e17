import { settlesWithin } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { removeIfPresent } from "../../base/files.ts";
import { type Environment, findProgram } from "../../config/environment.ts";
import { Child, type ChildOptions, trySignal } from "../child.ts";
import type { Limits } from "../job.ts";
import { limitUntagWords } from "../limit_tag.ts";
import { type SpawnContext, untagged } from "../spawn_context.ts";
import { isShared } from "./shared_connection.ts";

export const SSH_FAILED = 255;
const LATE_OUTPUT_MS = 200;
const RETIRE_LIMIT_MS = 500;

/** The first value of an option wins, so these hold whatever the user's SSH config says. */
const FIXED_OPTIONS = [
  // Older clients lack some of the options below, and a narrower list would replace the user's own.
  "IgnoreUnknown=*",
  "BatchMode=yes",
  "ConnectTimeout=10",
  "ServerAliveInterval=15",
  "ServerAliveCountMax=3",
  "RequestTTY=no",
  "RemoteCommand=none",
  "SessionType=default",
  "StdinNull=no",
  "ForkAfterAuthentication=no",
  "PermitLocalCommand=no",
  "ClearAllForwardings=yes",
  "LogLevel=INFO",
];

export interface SshCall extends Pick<ChildOptions, "onStdout" | "onStdoutBytes" | "onStderr"> {
  readonly host: string;
  readonly socket?: string;
  /** Arguments that go before the fixed options, and so win over them. */
  readonly flags?: readonly string[];
  readonly command?: string;
  readonly limits?: Limits;
}

export function sshArguments({ host, socket, flags = [], command }: SshCall): string[] {
  const sharing = socket
    ? ["ControlMaster=auto", `ControlPath=${socket}`, "ControlPersist=180"]
    : ["ControlMaster=no", "ControlPath=none"];
  const options = [...FIXED_OPTIONS, ...sharing].flatMap((option) => ["-o", option]);
  return [...flags, ...options, "--", host, ...(command === undefined ? [] : [command])];
}

export function sshProgram(environment: Environment): string {
  const program = findProgram("ssh", environment);
  if (program) return program;
  throw new HailError("could_not_run", "ssh is not on PATH. Install the OpenSSH client.");
}

/** Starts `ssh` for `use`, and afterwards ends it and reads what it had left to say. */
export async function withSsh<T>(
  call: SshCall,
  context: SpawnContext,
  use: (ssh: Child) => Promise<T>,
): Promise<T> {
  const program = sshProgram(context.environment);
  // Any call with a socket may become the shared connection.
  const untagging = call.socket ? limitUntagWords(context.env) : [];
  const words = [...untagging, program, ...sshArguments(call)] as [string, ...string[]];
  const ssh = new Child(words, { ...call, env: untagged(context.env) });
  const key = String(ssh.pid);
  try {
    await context.watchdog.arm(key, `kill -TERM ${ssh.pid}`, { root: ssh.pid, limits: call.limits });
    return await use(ssh);
  } finally {
    ssh.kill();
    await ssh.exited;
    // A proxy command stays in this group, and a shared connection goes on using it.
    if (!isShared(call.socket)) trySignal(-ssh.pid, "SIGKILL");
    await settlesWithin(ssh.drained, LATE_OUTPUT_MS);
    await ssh.release();
    await context.watchdog.disarm(key);
  }
}

/** Makes the next call connect afresh. The shared connection ends after the calls that are using it. */
export async function retireConnection(host: string, socket: string, context: SpawnContext): Promise<void> {
  await withSsh({ host, socket, flags: ["-O", "stop"] }, context, (ssh) => {
    ssh.endInput();
    return settlesWithin(ssh.exited, RETIRE_LIMIT_MS);
  });
  // A frozen connection does not answer.
  removeIfPresent(socket);
}
