/** Makes the folder if need be, and says whether nobody else can reach into it. */
export function isPrivateFolder(folder: string): boolean {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { isDirectory, uid, mode } = Deno.lstatSync(folder);
    return isDirectory && uid === Deno.uid() && ((mode ?? 0) & 0o077) === 0;
  } catch {
    return false;
  }
}

/** For a socket whose path in hail's home would be too long. */
export function shortSocketFolder(): string {
  return `/tmp/hail-${Deno.uid()}`;
}
