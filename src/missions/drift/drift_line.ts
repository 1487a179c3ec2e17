import { counted } from "../../base/text/amounts.ts";
import { shownPath } from "../../base/text/quoting.ts";
import type { DriftReport } from "../../store/calls.ts";

const MOST_NAMED = 10;

export function namedPaths(paths: readonly string[], count: number): string {
  const named = paths.slice(0, MOST_NAMED).map(shownPath);
  return named.join(", ") + (count > named.length ? ` and ${count - named.length} more` : "");
}

/** Continues a verdict with the folders that it does not cover, if there are any. */
export function skippedRemark(report: { skipped?: readonly string[]; skipped_count?: number }): string {
  const { skipped = [], skipped_count = skipped.length } = report;
  return skipped_count > 0 ? ` (too large to compare: ${namedPaths(skipped, skipped_count)})` : "";
}

export function driftLine(report: DriftReport): string {
  if (!report.checked) return `drift not checked: ${report.reason}`;
  const { changed, drift, drift_count: count } = report;
  const skipped = skippedRemark(report);
  if (count === 0) return `no drift: ${counted(changed, "file")} changed${skipped}`;
  const paths = namedPaths(drift, count) + skipped;
  return `drift: ${counted(count, "file")} changed against the contract, and not reverted: ${paths}`;
}
