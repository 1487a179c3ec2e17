import { configPath, type Environment } from "../config/environment.ts";
import { endDelivery, recordDoubt } from "../store/deliveries.ts";
import type { Journal } from "../store/journal.ts";
import type { MessengerWorker } from "./messenger_worker.ts";

/**
 * True if the daemon should end, so that an asker with other settings can start its own. While the daemon cannot
 * end, such an asker's deliveries fail. `watched` are the questions whose askers are connected, and would each start a
 * daemon. `blocker` keeps this daemon whatever is open, and continues "it cannot be replaced while".
 */
export function mustHandOver(
  workers: readonly MessengerWorker[],
  watched: readonly string[],
  blocker: string | undefined,
  { journal, environment }: { readonly journal: Journal; readonly environment: Environment },
): boolean {
  const all = workers.flatMap((worker) => worker.openDeliveries());
  const foreign = all.filter(({ isServed }) => !isServed);
  if (foreign.length === 0) return false;
  const own = all.filter(({ question }) => !foreign.some((other) => other.question === question));
  const obstacle = blocker ??
    (own.some(({ kind }) => kind === "question") ? "another question is open" : undefined);
  if (obstacle === undefined) {
    // The daemon first sends its own notices and settles its own messages, which is soon done.
    const isDone = own.length === 0 &&
      !workers.some(({ sendLoop, settler }) =>
        (sendLoop.isBusy && !sendLoop.problem) || settler.isMakingProgress
      );
    return isDone && foreign.some(({ question }) => watched.includes(question));
  }
  for (const delivery of foreign) {
    const problem = `the running daemon has another ${delivery.transport} bot, chat or answerers than ` +
      `this call, from ${configPath(environment)} and the variables that it was started with. ` +
      `It cannot be replaced while ${obstacle}. Use the same settings, or try again after that.`;
    if (delivery.state === "queued") endDelivery(journal, delivery, "failed", problem);
    else if (!delivery.problem) recordDoubt(journal, delivery, problem);
  }
  return false;
}
