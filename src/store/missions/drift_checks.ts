// What each call under a mission changed: on its row while it runs, and in the audit chain once that is known.

import type { DriftReport } from "../calls.ts";
import type { Journal } from "../journal.ts";
import { recordEvent } from "./events.ts";

/** A check as the audit chain has it. */
export type DriftCheck = DriftReport & {
  readonly agent: string;
  readonly thread: string;
  readonly at: string;
};

/** Marks a check as begun, so that it cannot vanish with its process. */
export function beginCheck(
  journal: Journal,
  askId: number,
  subject: Pick<DriftReport, "mission_id" | "session_id">,
): void {
  const report = { ...subject, checked: false, reason: "hail was killed before it could compare the files" };
  journal.run("UPDATE calls SET drift = ?, is_checking = 1 WHERE ask = ?", JSON.stringify(report), askId);
}

export function recordCheck(journal: Journal, askId: number, report: DriftReport): void {
  journal.transaction(() => {
    const sql =
      "SELECT recipient AS agent, thread FROM calls JOIN messages ON id = ask WHERE ask = ? AND is_checking";
    const call = journal.get<{ agent: string; thread: string }>(sql, askId);
    if (!call) return;
    journal.run("UPDATE calls SET drift = ?, is_checking = 0 WHERE ask = ?", JSON.stringify(report), askId);
    recordEvent(journal, "drift_checked", { ...report, ...call });
  });
}

/** Records as not made each check whose call has ended without finishing it. */
export function reapDriftChecks(journal: Journal): void {
  const sql = "SELECT ask, drift AS reportJson FROM calls WHERE is_checking AND state = 'ended'";
  for (const call of journal.all<{ ask: number; report: DriftReport }>(sql)) {
    recordCheck(journal, call.ask, call.report);
  }
}

export interface DriftSummary {
  readonly checked_calls: number;
  readonly unchecked_calls: number;
  /** Activity that an agent reported, and that was classified as drift. */
  readonly self_reported: number;
  /** The folders that some check left out for their size. */
  readonly skipped: readonly string[];
  /** The checks that found drift, oldest first. */
  readonly found: readonly (DriftCheck & { readonly checked: true })[];
}

export function summariseDrift(journal: Journal, missionId: string): DriftSummary {
  const eventsWith = `SELECT body AS eventJson FROM mission_events
    WHERE json_valid(body) AND body ->> 'mission_id' = ? AND body ->> ? = ? ORDER BY seq`;
  const checks = journal.column<DriftCheck>(eventsWith, missionId, "event_type", "drift_checked");
  const made = checks.filter((check) => check.checked);
  return {
    checked_calls: made.length,
    unchecked_calls: checks.length - made.length,
    self_reported: journal.all(eventsWith, missionId, "classification", "drift").length,
    skipped: [...new Set(made.flatMap(({ skipped = [] }) => skipped))],
    found: made.filter(({ drift_count }) => drift_count > 0),
  };
}
