// An order to end a call is also a file, which reaches it while the journal is locked, and its watchdog while hail is
// suspended.

import { orAfter, until } from "../base/async.ts";
import { HailError, refusal } from "../base/errors.ts";
import { PERSON } from "../config/names.ts";
import { type Actor, auditCall } from "./audit.ts";
import { callName, ENDING_LIMIT_SECONDS, type StopOrder } from "./calls.ts";
import { type Journal, SHORT_WAIT_MS } from "./journal.ts";
import { keepPending, readPending } from "./pending.ts";
import { reap } from "./reap.ts";
import { checkThreadExists } from "./threads.ts";

interface Stop {
  /** The asks that are to end, as far as they are open. */
  readonly openCalls: () => number[];
  readonly order: StopOrder;
  /** Writes the order into the journal. */
  readonly record: () => void;
}

/**
 * Tells the calls to end, and returns how many there were. Under another program's lock it waits for them to do so,
 * and then throws if the order still cannot be recorded.
 */
export async function orderCallsToEnd(
  journal: Journal,
  { openCalls, order, record }: Stop,
  signal: AbortSignal,
): Promise<number> {
  let names: string[] = [];
  const findCalls = (): string[] => names = openCalls().flatMap((ask) => callName(journal, ask) ?? []);
  const isRecorded = journal.unlessBusy(SHORT_WAIT_MS, () =>
    journal.transaction(() => {
      findCalls();
      record();
    }));
  for (const name of isRecorded ? names : findCalls()) keepPending(journal, `${name}.stop`, order);
  if (isRecorded) return names.length;

  const haveEnded = (): boolean =>
    openCalls().every((ask) => readPending(journal, `${callName(journal, ask)}.outcome`));
  await until(() => haveEnded() || undefined, orAfter(signal, ENDING_LIMIT_SECONDS));
  if (journal.unlessBusy(SHORT_WAIT_MS, () => journal.transaction(record))) return names.length;
  const progress = haveEnded() ? "have ended" : "were told to end";
  throw new HailError(
    "temporary",
    `the running calls ${progress}, but another program is holding the journal, ` +
      "so that is not recorded yet. Run this again when it has let go.",
  );
}

/** Refuses further calls in the thread, and ends those in flight. Resolves when they have ended, or in a while. */
export async function stopThread(
  journal: Journal,
  thread: string,
  by: Actor,
  signal: AbortSignal,
): Promise<{ inFlight: number; stillRunning: number }> {
  // What the thread's agents have asked or sent in other threads is its work too.
  const inThread = `ask IN (
    WITH RECURSIVE above (open, at) AS (
      SELECT ask, ask FROM calls WHERE state != 'ended' UNION SELECT open, parent FROM above JOIN calls ON ask = at
    )
    SELECT open FROM above CROSS JOIN messages ON id = at WHERE thread = ?
  )`;
  const record = (): void => {
    checkThreadExists(journal, thread);
    // An agent's stop never takes the place of the person's.
    const stop = "UPDATE threads SET stopped = 1, is_agents_stop = ? AND (is_agents_stop OR NOT stopped)";
    journal.run(`${stop} WHERE thread = ?`, by.name !== PERSON, thread);
    // Marked one by one, so that a quick resume cannot save them.
    const marked = journal.column<number>(
      `UPDATE calls SET stopping = 1 WHERE ${inThread} RETURNING ask`,
      thread,
    );
    for (const ask of marked) auditCall(journal, "cancel_requested", by, ask);
  };
  const openCalls = (): number[] => journal.column(`SELECT ask FROM calls WHERE ${inThread}`, thread);
  const order = { kind: "stop", thread } as const;
  const inFlight = await orderCallsToEnd(journal, { openCalls, order, record }, signal);
  const running = (): number => {
    reap(journal);
    return journal.all(`SELECT 1 FROM calls WHERE stopping AND ${inThread}`, thread).length;
  };
  await until(() => running() === 0 || undefined, orAfter(signal, ENDING_LIMIT_SECONDS));
  return { inFlight, stillRunning: running() };
}

export function resumeThread(journal: Journal, thread: string, caller: string): void {
  journal.transaction(() => {
    checkThreadExists(journal, thread);
    const personsStop = "SELECT 1 FROM threads WHERE thread = ? AND stopped AND NOT is_agents_stop";
    if (caller !== PERSON && journal.has(personsStop, thread)) {
      throw refusal(`the person stopped thread ${thread}, and only the person can resume it.`);
    }
    journal.run("UPDATE threads SET stopped = 0, is_agents_stop = 0 WHERE thread = ?", thread);
  });
}
