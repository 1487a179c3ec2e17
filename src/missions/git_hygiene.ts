// Rates a client's own count of its uncommitted files. Nothing here runs git.

import type { JsonObject } from "../base/text/json.ts";
import type { Variables } from "../config/environment.ts";
import { fallbackWarning, withoutBlanks } from "./given_values.ts";
import { Refusal } from "./refusal.ts";

const MODES = ["off", "advisory", "required"] as const;
const DEFAULT_WARN = 8;
const DEFAULT_PAUSE = 15;

export interface HygieneSettings {
  readonly mode: typeof MODES[number];
  readonly warnAt: number;
  readonly pauseAt: number;
  /** One for each variable that could not be used as it is. */
  readonly warnings: readonly string[];
}

export interface HygieneReport {
  readonly uncommitted_files?: readonly string[] | null;
  readonly override_reason?: string | null;
}

export type Hygiene = JsonObject & {
  readonly status: "off" | "not_reported" | "clean" | "warn" | "pause";
  readonly overridden: boolean;
};

export function hygieneSettings(variables: Variables): HygieneSettings {
  const warnings: string[] = [];
  function threshold(name: string, fallback: number): number {
    const text = variables[name]?.trim() || String(fallback);
    if (/^\d{1,9}$/.test(text) && Number(text) > 0) return Number(text);
    warnings.push(fallbackWarning(name, text, fallback, "a whole number from 1 up"));
    return fallback;
  }
  const named = variables.HAI_GIT_HYGIENE?.trim().toLowerCase() || "advisory";
  const mode = MODES.find((mode) => mode === named) ?? "advisory";
  if (mode !== named) warnings.push(fallbackWarning("HAI_GIT_HYGIENE", named, mode, MODES.join(", ")));
  const warnAt = threshold("HAI_GIT_WARN_UNCOMMITTED", DEFAULT_WARN);
  const wantedPause = threshold("HAI_GIT_PAUSE_UNCOMMITTED", DEFAULT_PAUSE);
  const pauseAt = Math.max(wantedPause, warnAt + 1);
  if (pauseAt !== wantedPause) {
    warnings.push(
      `HAI_GIT_PAUSE_UNCOMMITTED is not above HAI_GIT_WARN_UNCOMMITTED, so ${pauseAt} is used. Raise it.`,
    );
  }
  return { mode, warnAt, pauseAt, warnings };
}

function statusOf(count: number | null, { mode, warnAt, pauseAt }: HygieneSettings): Hygiene["status"] {
  if (mode === "off") return "off";
  if (count === null) return "not_reported";
  if (count >= pauseAt) return "pause";
  return count >= warnAt ? "warn" : "clean";
}

/** Throws only in the mode `required`. */
export function rateHygiene(report: HygieneReport | undefined, variables: Variables): Hygiene {
  const settings = hygieneSettings(variables);
  const files = report?.uncommitted_files;
  const count = files ? new Set(withoutBlanks(files)).size : null;
  const status = statusOf(count, settings);
  const reason = status === "pause" && report?.override_reason?.trim();
  const hygiene = {
    status,
    mode: settings.mode,
    uncommitted_count: count,
    warn_threshold: settings.warnAt,
    pause_threshold: settings.pauseAt,
    overridden: Boolean(reason),
    ...(reason && { override_reason: reason }),
  };
  if (settings.mode !== "required") return hygiene;
  if (status === "not_reported") {
    throw new Refusal(
      "git_hygiene_required",
      'HAI_GIT_HYGIENE requires a report. Pass git_hygiene: {"uncommitted_files": […]}, from `git status`.',
      { status, git_hygiene: hygiene },
    );
  }
  if (status === "pause" && !reason) {
    throw new Refusal(
      "git_hygiene_pause",
      `${count} files are uncommitted, and new work pauses at ${settings.pauseAt}. Commit them, or give override_reason.`,
      { status, git_hygiene: hygiene },
    );
  }
  return hygiene;
}

/** As `rateHygiene`, before new work. Undefined where there is nothing to record. */
export function requireHygiene(report: HygieneReport | undefined, variables: Variables): Hygiene | undefined {
  const hygiene = rateHygiene(report, variables);
  return hygiene.status === "off" || hygiene.status === "not_reported" ? undefined : hygiene;
}
