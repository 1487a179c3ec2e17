import * as z from "zod";
import { excerpt } from "../../../base/text/characters.ts";
import { MAX_LANES, readLanes, writeLanes } from "../../../missions/planner/lanes.ts";
import type { Transfer } from "./transfer.ts";

export const LANES = z.looseObject({
  focus_id: z.string().nullable(),
  active: z.array(z.looseObject({
    id: z.string(),
    label: z.string().optional(),
    activated_at: z.string().optional(),
    project_path: z.string().optional(),
  })),
});

/** Each lane is brought once, so one that was dropped in hail stays dropped. */
export function bringLanes(transfer: Transfer): void {
  const { home, journal } = transfer;
  const [file] = home.take(/^ACTIVE_CONTEXT\.json$/, LANES);
  if (!file) return;
  const { name, content } = file;
  const before = readLanes(journal);
  const active = [...before.active];
  const withoutRoom: string[] = [];
  for (const lane of content.active) {
    const mark = [`${name}#lane`, { id: lane.id, activated_at: lane.activated_at }] as const;
    const isOpen = active.some(({ id }) => id === lane.id);
    if (transfer.hasKept(...mark)) continue;
    if (!isOpen && active.length >= MAX_LANES) withoutRoom.push(`"${excerpt(lane.id, 60)}"`);
    else {
      transfer.keep(...mark);
      transfer.count("lane", !isOpen);
      if (!isOpen) active.push(lane);
    }
  }
  transfer.keep(name, content);
  if (withoutRoom.length > 0) {
    home.leaveOut(
      name,
      `there is no room for the lane ${withoutRoom.join(" or ")} until you drop one in hail`,
    );
  }
  if (active.length === before.active.length) return;
  const theirFocus = active.find(({ id }) => id === content.focus_id)?.id ?? null;
  writeLanes(journal, { focus_id: before.focus_id ?? theirFocus, active });
}
