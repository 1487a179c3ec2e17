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

/** Goes through a shell in hail's own session, because hail's permissions let it read /dev/tty but not write it. */
export async function showOnTerminal(text: string): Promise<boolean> {
  const options = {
    args: ["-c", "exec cat >/dev/tty"],
    env: { PATH: DEFAULT_PATH },
    clearEnv: true,
    cwd: "/",
  };
  const shell = new Deno.Command(SH, { ...options, stdin: "piped", stdout: "null", stderr: "null" }).spawn();
  await new Blob([text]).stream().pipeTo(shell.stdin).catch(() => {});
  return (await shell.status).success;
}
