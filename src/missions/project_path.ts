import { absolutePath, type Environment } from "../config/environment.ts";
import { statOrNothing } from "../config/files.ts";
import { excerpt } from "../text/characters.ts";
import { Refusal } from "./refusal.ts";

/** The real path of an existing folder. */
export function projectRoot(path: string, environment: Environment): string {
  if (path.trim() === "" || path.includes("\0")) {
    throw new Refusal("invalid_args", "the project's path is blank or not text. Give the path of a folder.");
  }
  const absolute = absolutePath(path, environment);
  if (statOrNothing(absolute)?.isDirectory) return Deno.realPathSync(absolute);
  throw new Refusal("missing_project", `there is no folder ${excerpt(absolute, 300)}. Correct the path.`);
}

export function isInside(root: string, path: string): boolean {
  return path === root || path.startsWith(root.endsWith("/") ? root : `${root}/`);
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
export function resolvePath(base: string, path: string): string | undefined {
  if (path.includes("\0")) return undefined;
  let reached = path.startsWith("/") ? [] : base.split("/").filter(Boolean);
  const ahead = path.split("/").reverse();
  for (let links = 0, name; (name = ahead.pop()) !== undefined;) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      reached.pop();
      continue;
    }
    const target = linkTarget(`/${[...reached, name].join("/")}`);
    if (target === undefined) reached.push(name);
    else if (++links > MAX_LINKS) return undefined;
    else {
      if (target.startsWith("/")) reached = [];
      ahead.push(...target.split("/").reverse());
    }
  }
  return `/${reached.join("/")}`;
}

/** `path` as seen from `root`, which it must be inside. */
export function relativeTo(root: string, path: string): string {
  return path.slice(root.length).replace(/^\//, "");
}

/** As `resolvePath`, for a path that a caller wrote, which may start with `~`. */
export function resolveGivenPath(root: string, path: string, environment: Environment): string | undefined {
  return resolvePath(root, absolutePath(path, { ...environment, cwd: root }));
}
