import { utcTime } from "../../base/text/times.ts";
import { SYSTEM_CLOCK } from "../../runner/system_clock.ts";
import { requireText } from "../given_values.ts";
import { pastTime } from "./past_time.ts";

export type Freshness = {
  source: string;
  status: "fresh" | "stale" | "unknown";
  required_action: "continue" | "observe_again";
  observed_at: string | null;
  age_seconds: number | null;
  max_age_seconds: number;
  source_verified: false;
};

/** Rates the age that the caller reports. The source itself is never opened. */
export function checkSourceFreshness(
  request: { source: string; observed_at?: string; max_age_seconds: number },
): Freshness {
  const { max_age_seconds } = request;
  const source = requireText("source", request.source);
  const observed = request.observed_at ? pastTime(request.observed_at, "observed_at") : null;
  const age_seconds = observed === null ? null : Math.floor(SYSTEM_CLOCK.now() - observed);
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
