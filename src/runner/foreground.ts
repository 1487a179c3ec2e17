import { DEFAULT_PATH } from "../config/environment.ts";
import { runScript } from "./local_shell.ts";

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
