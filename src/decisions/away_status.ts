import { parentFolder, removeIfPresent, replaceFile, statOrNothing } from "../base/files.ts";
import { decode } from "../base/text/encoding.ts";
import { utcTime } from "../base/text/times.ts";
import { absolutePath, type Environment, hailHome } from "../config/environment.ts";

/** Where the person has said that they are. */
export interface AwayMarker {
  readonly mode: "away" | "afk";
  /** Unix seconds. Absent for a marker that stays until it is cleared. */
  readonly until?: number;
}

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;

export function markerPath(environment: Environment): string {
  const { HITL_STATE_DIR } = environment.variables;
  return `${HITL_STATE_DIR ? absolutePath(HITL_STATE_DIR, environment) : hailHome(environment)}/away`;
}

function markerText(path: string): string {
  try {
    return decode(Deno.readFileSync(path)) ?? "";
  } catch {
    return "";
  }
}

/** A marker that makes no sense still counts, and has no end. */
export function readMarker(environment: Environment): AwayMarker | undefined {
  const path = markerPath(environment);
  if (!statOrNothing(path)) return undefined;
  const [, afk, time = ""] = /^(AFK[\s:]*)?([^]*)$/.exec(markerText(path).trim().toUpperCase())!;
  return { mode: afk ? "afk" : "away", until: (RFC_3339.test(time) && Date.parse(time) / 1000) || undefined };
}

function currentMode(environment: Environment): AwayMarker["mode"] | undefined {
  const marker = readMarker(environment);
  return (marker?.until ?? Infinity) > environment.clock.now() ? marker?.mode : undefined;
}

export function isAway(environment: Environment): boolean {
  return currentMode(environment) === "away";
}

export function isAfk(environment: Environment): boolean {
  return currentMode(environment) === "afk";
}

export function writeMarker({ mode, until }: AwayMarker, environment: Environment): void {
  const path = markerPath(environment);
  const words = [mode === "afk" && "afk", until !== undefined && utcTime(Math.ceil(until))].filter(Boolean);
  Deno.mkdirSync(parentFolder(path), { recursive: true, mode: 0o700 });
  replaceFile(path, new TextEncoder().encode(`${words.join(" ") || "forever"}\n`));
}

export function clearMarker(environment: Environment): void {
  removeIfPresent(markerPath(environment));
}
