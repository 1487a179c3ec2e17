// Two checks that an agent can ask for about its own work. They record nothing, and no gate reads them.

import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import { pastTime, requireNonBlank } from "../given_values.ts";

export type ReportedAttempt = { action: string; outcome?: string | null };

function identityOf({ action, outcome }: ReportedAttempt): string {
  return JSON.stringify([action, outcome ?? ""].map((text) => text.trim().replace(/\s+/g, " ")));
}

/** Counts how many of the last attempts, which come oldest first, did the same thing with the same outcome. */
export function checkRetry(attempts: readonly ReportedAttempt[], threshold: number): JsonObject {
  const identities = attempts.map(identityOf);
  const lastOther = identities.findLastIndex((identity) => identity !== identities.at(-1));
  const trailing_repeats = identities.length - 1 - lastOther;
  const isRepeating = trailing_repeats >= threshold;
  return {
    status: isRepeating ? "repeating" : "clear",
    required_action: isRepeating ? "change_approach" : "continue",
    trailing_repeats,
    threshold,
    advisory: true,
  };
}

/** Rates the age that the caller reports. The source itself is never opened. */
export function checkSourceFreshness(
  request: { source: string; observed_at?: string; max_age_seconds: number },
  now: number,
): JsonObject {
  const { max_age_seconds } = request;
  const source = requireNonBlank("source", request.source);
  const observed = request.observed_at ? pastTime(request.observed_at, "observed_at", now) : null;
  const age_seconds = observed === null ? null : Math.floor(now - observed);
  const status = age_seconds === null ? "unknown" : age_seconds <= max_age_seconds ? "fresh" : "stale";
  return {
    source,
    status,
    required_action: status === "fresh" ? "continue" : "observe_again",
    observed_at: observed === null ? null : utcTime(observed),
    age_seconds,
    max_age_seconds,
    source_verified: false,
  };
}
