import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { activeMission } from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { newId } from "../../store/missions/hai_format.ts";
import { revokeLeases } from "../../store/missions/leases.ts";
import { addRecord, recordAddress } from "../../store/missions/planner.ts";
import { requireNonBlank, withoutBlanks } from "../given_values.ts";

export interface DayAnswers {
  readonly day: string;
  readonly loop_closed: boolean;
  readonly clearer: string;
  readonly agency_gained: string;
  readonly manual_practice?: readonly string[];
}

type DayStop = JsonObject & { paused_mission: string | null; revoked_sessions: string[] };

/** Records the answers and ends every lease. The mission stays active. */
export function stopDay(journal: Journal, answers: DayAnswers): DayStop {
  const day = masked(requireNonBlank("day", answers.day));
  const manual_practice = withoutBlanks(answers.manual_practice ?? []).map(masked);
  const reflection = {
    loop_closed: answers.loop_closed,
    clearer: masked(answers.clearer.trim()),
    agency_gained: masked(answers.agency_gained.trim()),
  };
  const stop_id = newId("A", journal.clock.now());
  return journal.transaction(() => {
    const paused_mission = activeMission(journal)?.mission_id ?? null;
    const revoked_sessions = paused_mission ? revokeLeases(journal, paused_mission, "day_stopped") : [];
    const stop = { stop_id, day, manual_practice, paused_mission, revoked_sessions, next_mission: null };
    addRecord(journal, "stop", stop_id, { ...stop, ...reflection, stopped_at: utcTime(journal.clock.now()) });
    recordEvent(journal, "day_stopped", { stop_id, mission_id: paused_mission, revoked_sessions });
    return { ...stop, status: "day_stopped", path: recordAddress(journal, "stop", stop_id) };
  });
}
