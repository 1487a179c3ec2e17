// An order to end a call is also a file, which reaches it while the journal is locked, and its watchdog while hail is
// suspended.

import { orAfter, until } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { callName, ENDING_LIMIT_SECONDS, type StopOrder } from "./calls.ts";
import { type Journal, SHORT_WAIT_MS } from "./journal.ts";
import { keepPending, readPending } from "./pending.ts";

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
  throw new HailError(
    "temporary",
    `the running calls ${
      haveEnded() ? "have ended" : "were told to end"
    }, but another program is holding the journal, ` +
      "so that is not recorded yet. Run this again when it has let go.",
  );
}
