const LIMIT_MS = 300_000;

/** `printed` is Deno's stdout, and `said` its stderr. */
export async function runDeno(
  ...args: string[]
): Promise<{ success: boolean; printed: string; said: string }> {
  const options = { args, env: { NO_COLOR: "1" }, signal: AbortSignal.timeout(LIMIT_MS) };
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), options).output();
  return { success, printed: new TextDecoder().decode(stdout), said: new TextDecoder().decode(stderr) };
}
