// How the terminal and the keyboard screen word a recap.

import { costOfCalls, counted, dollars } from "../../base/text/amounts.ts";
import { localTime } from "../../base/text/times.ts";
import type { Recap, RecapEntry } from "./recap.ts";

/** These say no more than the heading that they stand under. */
const PLAIN_STATES = ["finished", "running", "queued", "report", "host", "feed"];

export const NOTHING_TO_RECAP = "No task has ended since then, none runs, and nothing waits for you.";

/** Empty where the heading says it all. */
export function stateWorthSaying({ state, outcome, check_passed: passed }: RecapEntry): string {
  const check = passed === undefined ? "" : passed ? "check passed" : "check failed";
  return [...new Set([PLAIN_STATES.includes(state) ? "" : state, outcome, check])].filter(Boolean).join(", ");
}

export function entryFacts({ files, cost_usd: cost }: RecapEntry): string[] {
  return [files ? counted(files, "file") : "", cost === undefined ? "" : dollars(cost)];
}

/** As `Since 11-02 08:00 · 12 files changed, +310 -42 · $4.12`. */
export function recapSummary(recap: Recap, since: number): string {
  const { files, added, removed, cost_usd: cost, calls_without_cost: unknown } = recap;
  return [
    `Since ${localTime(since).slice(0, -3)}`,
    files > 0 && `${counted(files, "file")} changed, +${added} -${removed}`,
    cost !== undefined && costOfCalls(cost, unknown),
  ].filter(Boolean).join(" · ");
}
