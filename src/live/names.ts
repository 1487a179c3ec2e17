import { shortHash } from "../base/text/short_ids.ts";
import type { LiveSession } from "../store/live_sessions.ts";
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

function folderName({ dir, program }: Pick<FoundSession, "dir" | "program">): string {
  return `${namePart(dir.split(/[\\/]/).findLast(Boolean)) || "root"}/${program}`;
}

/** Whether `name` is `stem`, with or without a number after it. */
function isFrom(stem: string, name: string): boolean {
  return name.startsWith(stem) && /^(?:-\d+)?$/.test(name.slice(stem.length));
}

/** The tmux session that has named a session, for a program whose protocol names none. */
export function tmuxOf(session: Pick<LiveSession, "name" | "dir" | "program">): FoundSession["tmux"] {
  return isFrom(folderName(session), session.name) ? undefined : { session: session.name };
}

/** The session's name, with a number after it if that is `taken`. It keeps an `earlier` number, if it can. */
export function freeName(found: FoundSession, taken: ReadonlySet<string>, earlier?: string): string {
  const name = sharingName(found) ?? found.name ?? folderName(found);
  // After the daemon's restart, sessions come back in any order, and must not swap names.
  let free = earlier && isFrom(name, earlier) && !taken.has(earlier) ? earlier : name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  return free;
}

/** Of those that differ from `name` only by having a lower number, or none, the one with the lowest. */
export function lowestNamesake(name: string, sessions: readonly LiveSession[]): LiveSession | undefined {
  const order = (one: string, other: string): number => one.localeCompare(other, "en", { numeric: true });
  const stem = name.replace(/-\d+$/, "");
  return sessions.filter((at) => isFrom(stem, at.name) && order(at.name, name) < 0)
    .sort((one, other) => order(one.name, other.name))[0];
}

export function threadOf(name: string): string {
  return `live-${name.replace(/[^\w-]+/g, "-").slice(0, 27)}-${shortHash(name).slice(-6)}`;
}
