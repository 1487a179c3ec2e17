// The mission as the person reads it, on the command line and the keyboard screen.

import { counted } from "../base/text/amounts.ts";
import { excerpt } from "../base/text/characters.ts";
import { localTime } from "../base/text/times.ts";
import type { Services } from "../core/services.ts";
import type { Contract, Criterion } from "../store/missions/contracts.ts";
import { type DriftSummary, summariseDrift } from "../store/missions/drift_checks.ts";
import type { Lease } from "../store/missions/leases.ts";
import { activeAgreement, rootHere } from "./contracts/agreement.ts";
import { namedPaths, skippedRemark } from "./drift/drift_line.ts";
import { readStatus, type Status } from "./planner/status.ts";

export const NO_MISSION = 'No mission is active. Open one with: hail mission open "objective" --done "…"';
export const LABEL_WIDTH = 11;
const MOST_ROWS = 12;

export function when(isoTime: string): string {
  const seconds = Date.parse(isoTime) / 1000;
  return Number.isNaN(seconds) ? isoTime : localTime(seconds);
}

/** An agent may have written the rows, so each is kept to one line. */
function section(label: string, rows: readonly string[]): string[] {
  const more = rows.length > MOST_ROWS ? [`and ${rows.length - MOST_ROWS} more. See --json`] : [];
  return [...rows.slice(0, MOST_ROWS), ...more].map((row, i) =>
    (i === 0 ? label : "").padEnd(LABEL_WIDTH) + excerpt(row, 400)
  );
}

function criterionRow({ id, description, check }: Criterion): string {
  return `${id}  ${description}${check ? `: $ ${check}` : ""}`;
}

export function contractLines(contract: Contract, root: string | null | undefined): string[] {
  const { capabilities, allowed_paths } = contract.constraints;
  const scope = capabilities.includes("write") ? allowed_paths.join(", ") || "the whole project" : "nothing";
  return [
    ...section("Mission", [`${contract.mission_id}, version ${contract.contract_version}`]),
    ...section("Objective", [contract.objective]),
    ...section("Artifact", [contract.artifact]),
    ...section("Project", root ? [root] : []),
    ...section("May change", [scope]),
    ...section("Done when", contract.done_criteria.map(criterionRow)),
    ...section("Not", contract.non_goals),
  ];
}

function leaseRow({ session_id, agent_identity, criterion_ids, thread, expires_at }: Lease): string {
  const until = thread ? `in thread ${thread}` : `until ${when(expires_at)}`;
  return `${session_id}  ${agent_identity} on ${criterion_ids.join(", ")}, ${until}`;
}

export function driftRows(summary: DriftSummary): string[] {
  const { checked_calls, unchecked_calls, self_reported, found } = summary;
  const counts = [
    `${found.length === 0 ? "none in" : `in ${found.length} of`} ${counted(checked_calls, "checked call")}`,
    unchecked_calls > 0 && `${unchecked_calls} not checked`,
    self_reported > 0 && `${self_reported} reported by agents`,
  ];
  return [
    counts.filter(Boolean).join("; ") + skippedRemark(summary),
    ...found.toReversed().map(({ at, agent, drift, drift_count }) =>
      `${when(at)}  ${agent}  ${namedPaths(drift, drift_count)}`
    ),
  ];
}

function plannerLines({ active, focus_id, inbox_count, pending_owner_challenges }: Status): string[] {
  const waiting = `${counted(pending_owner_challenges, "change")} for you to approve`;
  return [
    ...section("Lanes", active.map(({ id, label = id }) => `${label}${id === focus_id ? " (focus)" : ""}`)),
    ...section("Inbox", inbox_count > 0 ? [counted(inbox_count, "note")] : []),
    ...section("Waiting", pending_owner_challenges > 0 ? [`${waiting}: hail human pending, or a code`] : []),
  ];
}

export function describeStatus(services: Services): { data: object; lines: string[] } {
  const journal = services.journal();
  const status = readStatus(services);
  const agreement = activeAgreement(journal);
  if (!agreement) return { data: status, lines: [NO_MISSION, ...plannerLines(status)] };
  const { contract } = agreement;
  const drift = summariseDrift(journal, contract.mission_id);
  const root = rootHere(journal, agreement, services.environment);
  const limit = status.mission?.time_limit_at;
  const hasTimeLeft = limit && Date.parse(limit) / 1000 > journal.clock.now();
  const lines = [
    ...contractLines(contract, root),
    ...section("Time", limit ? [`${hasTimeLeft ? "until" : "ran out at"} ${when(limit)}`] : []),
    ...section("Leases", [
      `${status.leases.length} of ${contract.constraints.max_parallel_sessions} taken`,
      ...status.leases.map(leaseRow),
    ]),
    ...section("Drift", driftRows(drift)),
    ...plannerLines(status),
  ];
  return { data: { ...status, contract, drift }, lines };
}
