/** From the system, since a variable could claim any name. */
export function loginName(): string {
  try {
    return process.getBuiltinModule("node:os").userInfo().username;
  } catch {
    return `uid ${Deno.uid()}`;
  }
}
