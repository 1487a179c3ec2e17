// The id that a person means by the start of one.

import { HailError } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";

const KINDS = {
  thread: { table: "threads", column: "thread", mark: "t-" },
  task: { table: "tasks", column: "id", mark: "k-" },
} as const;

const MOST_NAMED = 5;

/**
 * The id that is `given`, or the only one that starts with it. The `t-` or `k-` of a generated id may be left out.
 * Undefined if there is none. Throws a `usage` error if there are several.
 */
export function findId(journal: Journal, kind: keyof typeof KINDS, given: string): string | undefined {
  const { table, column, mark } = KINDS[kind];
  const startingWith = (start: string): string[] =>
    journal.all<{ id: string }>(
      `SELECT ${column} AS id FROM ${table} WHERE ${column} >= ?1 AND ${column} < ?1 || char(1114111) ORDER BY 1 LIMIT ?2`,
      start,
      MOST_NAMED + 1,
    ).map(({ id }) => id);
  if (given === "") return undefined;
  const ids = [...new Set([...startingWith(given), ...startingWith(mark + given)])];
  if (ids[0] === given || ids.length <= 1) return ids[0];
  const named = ids.slice(0, MOST_NAMED).join(", ") + (ids.length > MOST_NAMED ? " and more" : "");
  throw new HailError("usage", `"${given}" starts more than one ${kind}: ${named}. Give more of it.`);
}
