// What the person needs to know after a time away. The names are those of the JSON output.

export const RECAP_SECTIONS = [
  "waiting",
  "failed",
  "finished",
  "running",
  "queued",
  "reports",
  "unreached",
] as const;

export type RecapSection = (typeof RECAP_SECTIONS)[number];

export const RECAP_HEADINGS: Readonly<Record<RecapSection, string>> = {
  waiting: "Waits for you",
  failed: "Did not finish",
  finished: "Finished",
  running: "Running",
  queued: "Queued",
  reports: "New reports",
  unreached: "Not reached",
};

export interface RecapEntry {
  /** Of the task, question, approval or report, or the name of a live session or of what was not reached. */
  readonly id: string;
  /** Such as "question", "unapplied" or "timed out". */
  readonly state: string;
  /** How the task of unapplied work ended, if it did not finish. */
  readonly outcome?: string;
  readonly agent?: string;
  /** One line of plain text. */
  readonly title: string;
  /** In UTC. */
  readonly time?: string;
  readonly files?: number;
  /** Lines. */
  readonly added?: number;
  readonly removed?: number;
  /** Absent for a task without a check. */
  readonly check_passed?: boolean;
  /** Why a queued task has not started. */
  readonly waits_for?: string;
  readonly cost_usd?: number;
  /** The host whose hail has it, unless this one does. */
  readonly on?: string;
  /** The command line to go on with. */
  readonly next: string;
}

export interface Recap extends Readonly<Record<RecapSection, readonly RecapEntry[]>> {
  /** The sums over the tasks that ended in the period. */
  readonly files: number;
  readonly added: number;
  readonly removed: number;
  /** Of all calls in the period, tasks or not, and only for the person. */
  readonly cost_usd?: number;
  readonly calls_without_cost?: number;
}

const DAY_SECONDS = 86_400;

/** 24 hours ago, or that hour on Friday if it falls in a weekend. Looking changes nothing about it. */
export function usualRecapStart(now: number): number {
  let start = now - DAY_SECONDS;
  while ([6, 0].includes(new Date(start * 1000).getDay())) start -= DAY_SECONDS;
  return start;
}

export function emptyRecap(): Recap {
  return mergedRecap([]);
}

/** Each section has the latest first, but for the queue and what waits, which are in their turn. */
export function mergedRecap(parts: readonly Partial<Recap>[]): Recap {
  const sum = (name: Exclude<keyof Recap, RecapSection>): number | undefined => {
    const known = parts.flatMap((part) => part[name] ?? []);
    return known.length > 0 ? Number(known.reduce((a, b) => a + b).toFixed(9)) : undefined;
  };
  const all = (name: RecapSection): RecapEntry[] => parts.flatMap((part) => part[name] ?? []);
  const latestFirst = (entries: RecapEntry[]): RecapEntry[] =>
    entries.sort(({ time: a = "" }, { time: b = "" }) => Number(a < b) - Number(a > b));
  // A remote agent's reports are listed both by this hail and by the one beside it.
  const reports = Map.groupBy(all("reports"), ({ id, time, title }) => JSON.stringify([id, time, title]));
  const ofOneHost = (same: RecapEntry[]): RecapEntry[] => same.filter(({ on }) => on === same[0]!.on);
  return {
    // An agent is held up by a question, and unapplied work can wait.
    waiting: all("waiting").sort((a, b) => Number(a.state === "unapplied") - Number(b.state === "unapplied")),
    failed: latestFirst(all("failed")),
    finished: latestFirst(all("finished")),
    running: latestFirst(all("running")),
    queued: all("queued"),
    reports: latestFirst([...reports.values()].flatMap(ofOneHost)),
    unreached: all("unreached"),
    files: sum("files") ?? 0,
    added: sum("added") ?? 0,
    removed: sum("removed") ?? 0,
    cost_usd: sum("cost_usd"),
    calls_without_cost: sum("calls_without_cost"),
  };
}
