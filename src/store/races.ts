// A race is an id that several tasks share.

import { randomHex } from "../base/text/short_ids.ts";
import { resolveId } from "./ids.ts";
import type { Journal } from "./journal.ts";

export function isRaceId(word: string): boolean {
  return word.startsWith("r-");
}

/** Returns the race's id. Tasks that a ref has given again keep their race, and the others join it. */
export function joinRace(journal: Journal, tasks: readonly string[]): string {
  const given = "id IN (SELECT value FROM json_each(:tasks))";
  const race = journal.value<string>(`SELECT max(race) FROM tasks WHERE ${given}`, { tasks }) ??
    `r-${randomHex(8)}`;
  journal.run(`UPDATE tasks SET race = :race WHERE ${given}`, { race, tasks });
  return race;
}

/** What an id stands for, or the start of one: a task, or the tasks of a race in their order. Throws `not_found`. */
export function tasksCalled(journal: Journal, word: string): { id: string; tasks: string[] } {
  const id = resolveId(journal, isRaceId(word) ? "race" : "task", word);
  return {
    id,
    tasks: isRaceId(id) ? journal.column("SELECT id FROM tasks WHERE race = ? ORDER BY rowid", id) : [id],
  };
}

/** The race that the thread was started for, if any. */
export function raceIn(journal: Journal, thread: string): string | undefined {
  const sql = `SELECT race FROM calls CROSS JOIN tasks ON tasks.id = task
    WHERE ask = (SELECT min(id) FROM messages WHERE thread = ?)`;
  return journal.value(sql, thread);
}

/** Whether the call is that of a task in a race. */
export function isRacing(journal: Journal, ask: number): boolean {
  const sql = "SELECT race FROM calls JOIN tasks ON tasks.id = task WHERE ask = ? AND race IS NOT NULL";
  return journal.value(sql, ask) !== undefined;
}
