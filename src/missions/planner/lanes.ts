import { excerpt } from "../../base/text/characters.ts";
import type { Environment } from "../../config/environment.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { fingerprint, plannerTime } from "../../store/missions/hai_format.ts";
import { findRecord, replaceRecord } from "../../store/missions/planner.ts";
import { requireNonBlank } from "../given_values.ts";
import { projectRoot } from "../project_path.ts";
import { invalidArgs, Refusal } from "../refusal.ts";

export const MAX_LANES = 2;

export type Lane = { id: string; label?: string; activated_at?: string; project_path?: string };
export type Lanes = { focus_id: string | null; active: Lane[] };

export function readLanes(journal: Journal): Lanes {
  return findRecord<Lanes>(journal, "lanes", "active") ?? { focus_id: null, active: [] };
}

export function writeLanes(journal: Journal, lanes: Lanes): void {
  replaceRecord(journal, "lanes", "active", lanes);
}

function change(journal: Journal, event: string, id: string, lanes: Lanes): Lanes & { active_count: number } {
  const active_count = lanes.active.length;
  writeLanes(journal, lanes);
  recordEvent(journal, event, { focus_id_hash: fingerprint(id), active_count });
  return { ...lanes, active_count };
}

/** Opens the lane or updates it, and puts the focus on it. */
export function setFocus(
  journal: Journal,
  request: { focus_id: string; label?: string; project_path?: string },
  environment: Environment,
): Lanes & { active_count: number } {
  const id = requireNonBlank("focus_id", request.focus_id);
  return journal.transaction(() => {
    const { active } = readLanes(journal);
    const known = active.find((lane) => lane.id === id);
    if (!known && active.length >= MAX_LANES) {
      throw new Refusal(
        "max_active_lanes",
        `${MAX_LANES} lanes are active, which is the most. Park the thought with hai_park, or end a lane with hai_drop_focus.`,
        { active },
      );
    }
    const lane = {
      ...known ?? { id, label: id, activated_at: plannerTime(journal.clock.now()) },
      ...(request.label && { label: masked(request.label) }),
      ...(request.project_path && { project_path: projectRoot(request.project_path, environment) }),
    };
    return change(journal, "focus_set", id, {
      focus_id: id,
      active: known ? active.with(active.indexOf(known), lane) : [...active, lane],
    });
  });
}

/** Ends a lane. If it had the focus, the other lane gets it. */
export function dropFocus(journal: Journal, focusId: string): Lanes & { active_count: number } {
  const id = requireNonBlank("focus_id", focusId);
  return journal.transaction(() => {
    const { focus_id, active } = readLanes(journal);
    const rest = active.filter((lane) => lane.id !== id);
    if (rest.length === active.length) {
      const message = `no active lane is called "${excerpt(id, 80)}". Give the id of one in "active".`;
      throw invalidArgs(message, { active });
    }
    return change(journal, "focus_dropped", id, {
      focus_id: focus_id === id ? rest[0]?.id ?? null : focus_id,
      active: rest,
    });
  });
}
