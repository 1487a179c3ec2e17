import { counted } from "../../base/text/amounts.ts";
import { visibleText } from "../../base/text/quoting.ts";
import type { DriftReport } from "../../store/calls.ts";

const MOST_NAMED = 10;

/** An agent chooses its files' names, so one that could pass for several, or for hail's words, is quoted. */
export function namedPaths(paths: readonly string[], count: number): string {
  const named = paths.slice(0, MOST_NAMED).map((path) =>
    /^[\p{L}\p{N}_./@+-]+$/u.test(path) ? path : visibleText(JSON.stringify(path))
  );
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
