import { HailError } from "../base/errors.ts";
import { shellCommand, shellPath, shellQuote } from "../base/text/shell_quote.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { absolutePath, isWindows } from "../config/environment.ts";
import { trySignal } from "./child.ts";
import type { Job } from "./job.ts";
import { SH } from "./local_shell.ts";
import type { SpawnContext } from "./spawn_context.ts";
import { sshArguments, sshProgram } from "./ssh/client.ts";

/** A change of size needs no help: the terminal tells the program itself, which is in hail's own process group. */
const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** The same on both sides. Its own failures are printed as hail's are, with the code for "could not run". */
function scriptOf(
  { argv: [program, ...args], path, script = "", remote }: Job,
  cwd: string | undefined,
): string {
  const fail = (problem: string): string => `{ printf 'hail: %s\\n' ${shellQuote(problem)} >&2; exit 6; }`;
  const place = remote ? `on ${remote.host}` : "on this machine";
  return [
    remote ? "cd" : "",
    cwd &&
    `CDPATH= cd -- ${shellPath(cwd)} 2>/dev/null || ${
      fail(`the folder ${cwd} is gone ${place}. Restore it.`)
    }`,
    `export PATH=${[...path.map(shellPath), '"$PATH"'].join(":")}`,
    `set -- ${shellPath(program)} ${shellCommand(args)}`,
    `command -v "$1" >/dev/null || ${
      fail(`the program ${program} was not found ${place}. See: hail doctor`)
    }`,
    script,
    'exec "$@"',
  ].join("\n");
}

/** Stdin is the terminal, so the script goes into the command, in a spelling that every login shell reads alike. */
function remoteCommand(script: string): string {
  const spelt = [...new TextEncoder().encode(script)].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w ./=-]/.test(character) ? character : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `exec /bin/sh -c 'eval "$(printf ":;${spelt.join("")}")"'`;
}

function commandFor(job: Job, { environment }: SpawnContext): [string, ...string[]] {
  if (job.remote) {
    const flags = ["-t", "-o", "RequestTTY=force", "-o", "LogLevel=ERROR"];
    const command = remoteCommand(scriptOf(job, job.cwd));
    return [sshProgram(environment), ...sshArguments({ host: job.remote.host, flags, command })];
  }
  if (isWindows(environment)) {
    throw new HailError("usage", `hail cannot do that on Windows. In ${job.cwd}, run: ${job.argv.join(" ")}`);
  }
  return [SH, "-c", scriptOf(job, absolutePath(job.cwd ?? ".", environment))];
}

/** Gives hail's terminal to the job until it ends, and resolves to its exit code. It has no input and no time limit. */
export async function runOnTerminal(job: Job, context: SpawnContext): Promise<number> {
  const [program, ...args] = commandFor(job, context);
  const streams = { stdin: "inherit", stdout: "inherit", stderr: "inherit" } as const;
  const key = randomHex(16);
  // The watchdog and the listeners come first, since a signal may follow the program's start at once.
  await context.watchdog.arm(key, ":");
  let child: Deno.ChildProcess | undefined;
  const passOn = isWindows(context.environment) ? [] : PASSED_ON;
  const listeners = passOn.map((name) => [name, () => child && trySignal(child.pid, name)] as const);
  for (const [name, listener] of listeners) Deno.addSignalListener(name, listener);
  try {
    child = new Deno.Command(program, { args, env: context.env, clearEnv: true, ...streams }).spawn();
    // Should hail be killed, the program would fight the person's shell for the keyboard.
    await context.watchdog.arm(key, `kill -TERM ${child.pid}`);
    return (await child.status).code;
  } finally {
    for (const [name, listener] of listeners) Deno.removeSignalListener(name, listener);
    await context.watchdog.disarm(key);
  }
}
