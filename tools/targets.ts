/** Every target of a release, with Node's name for its system. */
export const TARGETS: Readonly<Record<string, "linux" | "darwin" | "win32">> = {
  "x86_64-unknown-linux-gnu": "linux",
  "aarch64-unknown-linux-gnu": "linux",
  "x86_64-apple-darwin": "darwin",
  "aarch64-apple-darwin": "darwin",
  "x86_64-pc-windows-msvc": "win32",
};

export function isForWindows(target: string): boolean {
  return target.includes("-windows-");
}

export function programName(target: string): string {
  return isForWindows(target) ? "hail.exe" : "hail";
}
