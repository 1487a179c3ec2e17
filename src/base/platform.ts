// Where Windows differs in paths, variables and files. Inside hail, its paths have forward slashes: C:/Users/me.

export type Platform = "posix" | "windows";

export const PLATFORM: Platform = Deno.build.os === "windows" ? "windows" : "posix";

/** A drive, a share, or the root of whichever of them is current. */
const WINDOWS_ROOT = /^(?:[A-Z]:\/|\/\/[^/]+\/[^/]+\/?|\/)/;

/** A path from the user or the system, as hail spells it. */
export function ownSpelling(path: string, platform = PLATFORM): string {
  if (platform === "posix") return path;
  return path.replaceAll("\\", "/").replace(/^\/\/\?\/UNC\//i, "//").replace(/^\/\/\?\/(?=\w:)/, "")
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** The start of an absolute path that nothing is above. Empty for a relative one. */
export function pathRoot(path: string, platform = PLATFORM): string {
  if (platform === "posix") return path.startsWith("/") ? "/" : "";
  return WINDOWS_ROOT.exec(ownSpelling(path, platform))?.[0].replace(/\/?$/, "/") ?? "";
}

/** Where `given` leads from the folder `base`. Links and `..` are left as they are. */
export function pathFrom(base: string, given: string, platform = PLATFORM): string {
  const [folder, path] = [ownSpelling(base, platform), ownSpelling(given, platform)];
  const root = pathRoot(path, platform);
  if (platform === "posix") return root ? path : `${folder}/${path}`;
  if (root) return root === "/" ? pathRoot(folder, platform) + path.slice(1) : path;
  // C:notes is in the current folder of drive C, which for another drive is its root.
  const [drive = ""] = /^[A-Z]:/.exec(path) ?? [];
  return `${folder.startsWith(drive) ? folder.replace(/\/$/, "") : drive}/${path.slice(drive.length)}`;
}

/** For paths in hail's spelling, with links resolved. A folder is inside itself. */
export function isInside(folder: string, path: string, platform = PLATFORM): boolean {
  if (platform === "windows") return isInside(folder.toLowerCase(), path.toLowerCase(), "posix");
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

export function pathOfFileUrl({ host, pathname }: URL, platform = PLATFORM): string {
  const path = decodeURIComponent(pathname);
  if (platform === "posix") return path;
  return host ? `//${host}${path}` : path.slice(1);
}

/** Windows ignores the case of a variable's name, and itself writes `Path`. */
export function variableName(name: string, platform = PLATFORM): string {
  return platform === "windows" ? name.toUpperCase() : name;
}

/** Windows delivers SIGHUP when the console is closed, and SIGBREAK for Ctrl-Break. */
export function endingSignals(platform = PLATFORM): Deno.Signal[] {
  return ["SIGINT", "SIGTERM", "SIGHUP", ...platform === "windows" ? ["SIGBREAK" as const] : []];
}
