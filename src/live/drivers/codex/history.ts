// A cursor is the time of the last turn that has ended. A count would not do, since the person can take turns back.

import { CodexError } from "../../../agents/readers/codex_rpc.ts";
import { countAt, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import type { CodexConnection } from "./connection.ts";

const CATCH_UP_ITEMS = 500;
const PAGE_TURNS = 10;

/** The Unix milliseconds with which a UUID of version 7 begins, as those of threads and turns are. */
export function timeOfId(id: string): number | undefined {
  const [, high, low] = /^([0-9a-f]{8})-([0-9a-f]{4})-7/.exec(id) ?? [];
  return high === undefined ? undefined : parseInt(high + low, 16);
}

export function cursorOf(turn: unknown): number {
  return timeOfId(stringAt(turn, "id") ?? "") ?? ((countAt(turn, "startedAt") ?? 0) * 1000 || 1);
}

/**
 * Gives the thread's settings, and as `initialTurnsPage` its last turn with the items that are still open. Undefined
 * until the thread has had a turn. Codex then sends its open requests again.
 */
export async function subscribe(connection: CodexConnection, threadId: string): Promise<unknown> {
  const initialTurnsPage = { limit: 1, itemsView: "full" };
  try {
    return await connection.request("thread/resume", { threadId, excludeTurns: true, initialTurnsPage });
  } catch (error) {
    if (error instanceof CodexError && /no rollout found|is empty|not materialized/.test(error.message)) {
      return undefined;
    }
    throw error;
  }
}

/** The turns after `cursor`, oldest first, and whether some were left out. `page` has the newest. */
export async function turnsAfter(
  connection: CodexConnection,
  threadId: string,
  page: unknown,
  cursor: number,
): Promise<{ turns: unknown[]; isCut: boolean }> {
  const turns: unknown[] = [];
  let items = 0;
  for (;;) {
    for (const turn of listAt(page, "data")) {
      if (cursorOf(turn) <= cursor && valueAt(turn, "status") !== "inProgress") {
        return { turns, isCut: false };
      }
      if (items >= CATCH_UP_ITEMS) return { turns, isCut: true };
      items += Math.max(1, listAt(turn, "items").length);
      turns.unshift(turn);
    }
    const next = stringAt(page, "nextCursor");
    if (next === undefined) return { turns, isCut: false };
    page = await connection.request("thread/turns/list", {
      threadId,
      cursor: next,
      limit: PAGE_TURNS,
      itemsView: "full",
    });
  }
}
