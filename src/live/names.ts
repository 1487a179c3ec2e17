import { shortHash } from "../base/text/short_ids.ts";
import type { FoundSession } from "./driver.ts";

const PROJECT_AND_WORK = /^[\p{L}\p{M}\p{N}._-]{1,64}\/[\p{L}\p{M}\p{N}._-]{1,64}$/u;

/** A part of a name that can be typed in a shell without quotes. Empty if nothing is left of `given`. */
export function namePart(given = ""): string {
  const dashed = given.normalize("NFC").replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "-");
  return [...dashed.replace(/^-+|-+$/g, "")].slice(0, 64).join("");
}

/** The name of its tmux session, if that has the form `project/work`, by which the person shares it. */
export function sharingName({ tmux }: FoundSession): string | undefined {
  const name = tmux?.session.normalize("NFC") ?? "";
  return PROJECT_AND_WORK.test(name) ? name : undefined;
}

/** The session's name, with a number after it if that is `taken`. It keeps an `earlier` number, if it can. */
export function freeName(found: FoundSession, taken: ReadonlySet<string>, earlier?: string): string {
  const folder = namePart(found.dir.split(/[\\/]/).findLast(Boolean)) || "root";
  const name = sharingName(found) ?? found.name ?? `${folder}/${found.program}`;
  // After the daemon's restart, sessions come back in any order, and must not swap names.
  const isKept = earlier?.startsWith(name) && /^(?:-\d+)?$/.test(earlier.slice(name.length));
  let free = earlier && isKept && !taken.has(earlier) ? earlier : name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  return free;
}

export function threadOf(name: string): string {
  return `live-${name.replace(/[^\w-]+/g, "-").slice(0, 27)}-${shortHash(name).slice(-6)}`;
}
