// What a listing tells of a thread or a task. It reads only that one's rows, whatever the journal's size.

import { titleOf } from "../base/text/plain_text.ts";
import { PERSON } from "../config/names.ts";
import type { Journal } from "../store/journal.ts";
import type { Task } from "../store/tasks.ts";
import { openingOf } from "./thread_contents.ts";

/** A field is absent where the journal does not know it. */
export interface Overview {
  readonly title: string;
  /** Where the latest call ran. There is no `host` for this machine. */
  readonly host?: string;
  readonly folder?: string;
  /** How long any agent was at work. Calls that overlap count once, and a wait in the queue does not count. */
  readonly seconds?: number;
  /** US dollars, for the person alone. */
  readonly cost?: number;
}

export interface ThreadOverview extends Overview {
  /** Whom the thread's opener asked last. */
  readonly agent?: string;
  /** All that took part, with that one first. */
  readonly agents: readonly string[];
}

type Place = { readonly host: string | null; readonly folder: string | null };

const CALLS_OF = {
  thread: "messages AS asks CROSS JOIN calls ON ask = asks.id WHERE asks.thread = ?1",
  task: "calls CROSS JOIN messages AS asks ON ask = asks.id WHERE task = ?1",
};

function spentOn(
  journal: Journal,
  kind: keyof typeof CALLS_OF,
  id: string,
  caller: string,
): Pick<Overview, "seconds" | "cost"> {
  const { seconds, cost } = journal.get<{ seconds: number | null; cost: number | null }>(
    `WITH ends AS MATERIALIZED (
       SELECT cost, seconds, iif(state = 'ended', (SELECT ts FROM messages WHERE id = end_message), ?2) AS finish,
         iif(seconds IS NULL, asks.ts + waited, NULL) AS began
       FROM ${CALLS_OF[kind]} AND has_started
     ), spans AS (
       SELECT cost, finish, coalesce(began, finish - seconds) AS start FROM ends
     ), parts AS (
       SELECT cost, finish - max(start, coalesce(max(finish) OVER earlier, 0)) AS added FROM spans
       WINDOW earlier AS (ORDER BY start ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
     )
     SELECT round(sum(added) FILTER (WHERE added > 0), 3) AS seconds, round(sum(cost), 9) AS cost FROM parts`,
    id,
    journal.clock.now(),
  )!;
  return { seconds: seconds ?? undefined, cost: caller === PERSON ? cost ?? undefined : undefined };
}

function placeOf(call: Place | undefined): Pick<Overview, "host" | "folder"> {
  return { host: call?.host ?? undefined, folder: call?.folder ?? undefined };
}

export function threadOverview(journal: Journal, thread: string, caller: string): ThreadOverview {
  const opening = openingOf(journal, thread);
  // What an agent asked of another on the way does not say what the thread is about.
  const latest = journal.get<Place & { agent: string }>(
    `SELECT recipient AS agent, host, folder FROM messages CROSS JOIN calls ON ask = id
     WHERE thread = ? AND +kind = 'ask' AND sender = ? ORDER BY id DESC LIMIT 1`,
    thread,
    opening?.sender ?? "",
  );
  const members = journal.all<{ name: string }>(
    "SELECT name FROM thread_members WHERE thread = ? ORDER BY name IS NOT ?, name",
    thread,
    latest?.agent ?? null,
  );
  return {
    title: titleOf(opening?.text ?? ""),
    agent: latest?.agent,
    agents: members.map(({ name }) => name),
    ...placeOf(latest),
    ...spentOn(journal, "thread", thread, caller),
  };
}

export function taskOverview(journal: Journal, { id, title }: Task, caller: string): Overview {
  const latest = journal.get<Place>("SELECT host, folder FROM calls WHERE task = ? ORDER BY ask DESC", id);
  return { title, ...placeOf(latest), ...spentOn(journal, "task", id, caller) };
}
