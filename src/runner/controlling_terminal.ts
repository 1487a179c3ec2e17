import { settlesBefore } from "../base/async.ts";
import { DEFAULT_PATH } from "../config/environment.ts";
import { runScript, SH } from "./local_shell.ts";

/** The process groups of hail and of the job that has its terminal. The second is absent where `ps` cannot say. */
export async function terminalGroups(): Promise<[own?: string, foreground?: string]> {
  let said = "";
  await runScript(`ps -o pgid= -o tpgid= -p ${Deno.pid}`, {
    env: { PATH: DEFAULT_PATH },
    cwd: "/",
    onStdout: (text) => said += text,
  });
  const [own, foreground] = said.trim().split(/\s+/);
  return [own, foreground];
}

/** Whether this is a background job, which the system would stop if it read from its terminal. */
export async function isInBackground(): Promise<boolean> {
  const [own, foreground] = await terminalGroups();
  return foreground !== undefined && own !== foreground;
}

/** Reads what has been typed so far, a half-typed line included, without waiting for more. */
const DISCARD_KEYS =
  `trap '' INT; { usual=$(stty -g) && stty -icanon min 0 time 0 && cat >/dev/null; stty "$usual"; } </dev/tty`;

function startShell(script: string, stdout: "null" | "piped"): Deno.ChildProcess {
  const options = { args: ["-c", script], env: { PATH: DEFAULT_PATH }, clearEnv: true, cwd: "/" };
  return new Deno.Command(SH, { ...options, stdin: "piped", stdout, stderr: "null" }).spawn();
}

/** Goes through a shell in hail's own session, because hail's permissions let it read /dev/tty but not write it. */
async function runOnTerminal(script: string, input: string): Promise<boolean> {
  const shell = startShell(script, "null");
  await new Blob([input]).stream().pipeTo(shell.stdin).catch(() => {});
  return (await shell.status).success;
}

export function showOnTerminal(text: string): Promise<boolean> {
  return runOnTerminal("exec cat >/dev/tty", text);
}

/** Shows a question, after discarding the keys that were typed before the person could see it. */
export function askOnTerminal(question: string): Promise<boolean> {
  return runOnTerminal(`(${DISCARD_KEYS}) && exec cat >/dev/tty`, question);
}

/** Ends when its stdin does, which is also when hail dies. Ctrl-C is left to hail, or it would look like no answer. */
const READ_LINE =
  `trap '' INT; exec 3<&0; { read -r _ <&3; kill $$; } >/dev/null & IFS= read -r line </dev/tty && printf '%s\\n' "$line"; kill $!`;

/**
 * The next line that is typed. Undefined if the input ends or `signal` aborts first. A shell reads it, because a read of
 * hail's own cannot be called off, and would take the answer to the next question.
 */
export async function readTerminalLine(signal: AbortSignal): Promise<string | undefined> {
  const shell = startShell(READ_LINE, "piped");
  const typed = new Response(shell.stdout).text();
  await settlesBefore(typed, signal);
  await shell.stdin.close().catch(() => {});
  const [line] = await Promise.all([typed, shell.status]);
  return line === "" || signal.aborted ? undefined : line.trim();
}
