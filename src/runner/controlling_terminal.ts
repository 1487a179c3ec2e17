import { DEFAULT_PATH } from "../config/environment.ts";
import { runScript, SH } from "./local_shell.ts";

/** Whether this is a background job, which the system would stop if it read from its terminal. */
export async function isInBackground(): Promise<boolean> {
  let said = "";
  await runScript(`ps -o pgid= -o tpgid= -p ${Deno.pid}`, {
    env: { PATH: DEFAULT_PATH },
    cwd: "/",
    onStdout: (text) => said += text,
  });
  const [group, foreground] = said.trim().split(/\s+/);
  return foreground !== undefined && group !== foreground;
}

/** Reads what has been typed so far, a half-typed line included, without waiting for more. */
const DISCARD_KEYS =
  `trap '' INT; { usual=$(stty -g) && stty -icanon min 0 time 0 && cat >/dev/null; stty "$usual"; } </dev/tty`;

/** Goes through a shell in hail's own session, because hail's permissions let it read /dev/tty but not write it. */
async function runOnTerminal(script: string, input: string): Promise<boolean> {
  const options = { args: ["-c", script], env: { PATH: DEFAULT_PATH }, clearEnv: true, cwd: "/" };
  const shell = new Deno.Command(SH, { ...options, stdin: "piped", stdout: "null", stderr: "null" }).spawn();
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
