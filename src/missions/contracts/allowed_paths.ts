function segments(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

/** For a path relative to the project's root. Prefixes match whole names, and no prefix at all allows everything. */
export function isAllowedPath(path: string, allowedPaths: readonly string[]): boolean {
  const names = segments(path);
  if (path.startsWith("/") || names.includes("..")) return false;
  return allowedPaths.length === 0 ||
    allowedPaths.some((prefix) => segments(prefix).every((name, index) => names[index] === name));
}
