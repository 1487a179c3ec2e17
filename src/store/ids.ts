// The id that a person means by the start of one.

import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { likelyName } from "../base/text/likely_name.ts";
import type { Journal } from "./journal.ts";

// Approvals and questions that have ended count too, so that an old id's start never comes to mean a new one.
const APPROVALS = "(SELECT rowid, id FROM decisions WHERE kind = 'approval')";
const QUESTIONS = "(SELECT rowid, question FROM decisions WHERE question IS NOT NULL)";
const RACES = "(SELECT max(rowid) AS rowid, race FROM tasks WHERE race IS NOT NULL GROUP BY race)";

const KINDS = {
  thread: { table: "threads", column: "thread", mark: "t-", list: "hail threads" },
  task: { table: "tasks", column: "id", mark: "k-", list: "hail tasks" },
  race: { table: RACES, column: "race", mark: "r-", list: "hail tasks" },
  approval: { table: APPROVALS, column: "id", mark: "a-", list: "hail approvals" },
  question: { table: QUESTIONS, column: "question", mark: "", list: "hail human pending" },
} as const;

type Kind = keyof typeof KINDS;

const MOST_NAMED = 5;
/** How many of the latest ids a mistyped one is compared with. */
const MOST_COMPARED = 1000;
/** So many characters after the mark are not hit upon by chance. */
const DISTINCT_LENGTH = 4;

function withoutMark(kind: Kind, id: string): string {
  const { mark } = KINDS[kind];
  return id.startsWith(mark) ? id.slice(mark.length) : id;
}

/**
 * The id that is `given`, or the only one that starts with it. The `t-` or `k-` of a generated id may be left out.
 * Undefined if there is none. Throws a `usage` error if there are several.
 */
export function findId(journal: Journal, kind: Kind, given: string): string | undefined {
  const { table, column, mark } = KINDS[kind];
  const sql = `SELECT ${column} FROM ${table} WHERE ${column} >= ?1 AND ${column} < ?1 || char(1114111)
    ORDER BY 1 LIMIT ${MOST_NAMED + 1}`;
  if (given === "") return undefined;
  const ids = [...new Set([given, mark + given].flatMap((start) => journal.column(sql, start)))];
  if (ids[0] === given || ids.length <= 1) return ids[0];
  const named = ids.slice(0, MOST_NAMED).join(", ") + (ids.length > MOST_NAMED ? " and more" : "");
  throw new HailError("usage", `"${given}" starts more than one ${kind}: ${named}. Give more of it.`);
}

/** The recent id that `given` is a misspelling of, or of whose start it is one. */
function likelyId(journal: Journal, kind: Kind, given: string): string | undefined {
  const { table, column } = KINDS[kind];
  const ids = journal.column(`SELECT ${column} FROM ${table} ORDER BY rowid DESC LIMIT ?`, MOST_COMPARED);
  const word = withoutMark(kind, given);
  if (word.length < DISTINCT_LENGTH) return undefined;
  const likelyBy = (length: number): string | undefined => {
    const parts = ids.map((id) => withoutMark(kind, id).slice(0, length));
    const part = likelyName(word, parts);
    return part && ids[parts.indexOf(part)];
  };
  return likelyBy(Infinity) ?? likelyBy(word.length);
}

/** The `not_found` error for an id, which offers the likely one. */
export function unknownId(journal: Journal, kind: Kind, given: string): HailError {
  const race = kind !== "race" && given.startsWith(KINDS.race.mark) && findId(journal, "race", given);
  if (race) {
    return new HailError(
      "usage",
      `${race} is a race. Name one of its tasks, which this lists: hail status ${race}`,
    );
  }
  const likely = likelyId(journal, kind, given);
  const hint = likely && likely !== given ? `Did you mean "${likely}"? ` : "";
  const { list } = KINDS[kind];
  return new HailError("not_found", `there is no ${kind} "${excerpt(given, 50)}". ${hint}See: ${list}`);
}

/** As `findId`, but throws `not_found` if there is none. */
export function resolveId(journal: Journal, kind: Kind, given: string): string {
  const id = findId(journal, kind, given);
  if (id === undefined) throw unknownId(journal, kind, given);
  return id;
}

/** As `resolveId`, for what may be either. A start that fits both means the task. */
export function taskOrThread(journal: Journal, given: string): { kind: "task" | "thread"; id: string } {
  const isTask = !journal.has("SELECT 1 FROM threads WHERE thread = ?", given) &&
    (given.startsWith(KINDS.task.mark) || findId(journal, "task", given) !== undefined);
  const kind = isTask ? "task" : "thread";
  return { kind, id: resolveId(journal, kind, given) };
}

/**
 * The whole id for a start that is too long to match by chance, and otherwise `given`. It is for a decision, and
 * for a caller who may not list the ids.
 */
export function completeId(journal: Journal, kind: Kind, given: string): string {
  return withoutMark(kind, given).length < DISTINCT_LENGTH ? given : findId(journal, kind, given) ?? given;
}
