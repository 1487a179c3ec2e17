import { realPathOf, statOrNothing } from "../base/files.ts";
import { ownSpelling, pathFrom, pathRoot, PLATFORM } from "../base/platform.ts";
import { excerpt } from "../base/text/characters.ts";
import { absolutePath, type Environment } from "../config/environment.ts";
import { invalidArgs, Refusal } from "./refusal.ts";

/** The real path of an existing folder. */
export function projectRoot(path: string, environment: Environment): string {
  if (path.trim() === "" || path.includes("\0")) {
    throw invalidArgs("the project's path is blank or not text. Give the path of a folder.");
  }
  const absolute = absolutePath(path, environment);
  if (statOrNothing(absolute)?.isDirectory) return realPathOf(absolute);
  throw new Refusal("missing_project", `there is no folder ${excerpt(absolute, 300)}. Correct the path.`);
}

const MAX_LINKS = 40;

function linkTarget(path: string): string | undefined {
  try {
    return Deno.readLinkSync(path);
  } catch {
    return undefined;
  }
}

/**
 * Where `path` leads from the real folder `base`, through every link, whether or not anything is there yet.
 * Undefined for a path with a NUL or a circle of links.
 */
export function resolvePath(base: string, path: string, platform = PLATFORM): string | undefined {
  if (path.includes("\0")) return undefined;
  let root = pathRoot(base, platform);
  let reached = base.slice(root.length).split("/").filter(Boolean);
  const ahead: string[] = [];
  const follow = (given: string): void => {
    let way = ownSpelling(given, platform);
    if (pathRoot(way, platform) || (platform === "windows" && way[1] === ":")) {
      way = pathFrom(root + reached.join("/"), way, platform);
      [root, reached] = [pathRoot(way, platform), []];
      way = way.slice(root.length);
    }
    ahead.push(...way.split("/").reverse());
  };
  follow(path);
  for (let links = 0, name; (name = ahead.pop()) !== undefined;) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      reached.pop();
      continue;
    }
    const target = linkTarget(root + [...reached, name].join("/"));
    if (target === undefined) reached.push(name);
    else if (++links > MAX_LINKS) return undefined;
    else follow(target);
  }
  return root + reached.join("/");
}

/** `path` as seen from `root`, which it must be inside. */
export function relativeTo(root: string, path: string): string {
  return path.slice(root.length).replace(/^\//, "");
}

/** As `resolvePath`, for a path that a caller wrote, which may start with `~`. */
export function resolveGivenPath(root: string, path: string, environment: Environment): string | undefined {
  return resolvePath(root, absolutePath(path, { ...environment, cwd: root }), environment.platform);
}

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
