const LIMIT_MS = 300_000;

export async function runDeno(...args: string[]): Promise<{ success: boolean; said: string }> {
  const options = { args, env: { NO_COLOR: "1" }, signal: AbortSignal.timeout(LIMIT_MS) };
  const { success, stderr } = await new Deno.Command(Deno.execPath(), options).output();
  return { success, said: new TextDecoder().decode(stderr) };
}
