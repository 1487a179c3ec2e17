import { until } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { type Environment, hailHome } from "../config/environment.ts";
import { startDaemon } from "../ipc/start.ts";
import type { Runner } from "../runner/runner.ts";
import { Journal } from "../store/journal.ts";
import { UpgradeDelayed } from "../store/upgrade_readiness.ts";
import type { Services } from "./services.ts";

/** If an upgrade ends the earlier hail's daemon, this starts another, or the phone page would go dark unnoticed. */
export function openJournal(environment: Environment, runner: Runner, warn: Services["warn"]): Journal {
  const journal = new Journal(hailHome(environment), environment.clock);
  if (journal.hasEndedDaemon) {
    startDaemon(runner, false).catch((error) =>
      warn(`the daemon was ended for the upgrade. Run: hail daemon start (${messageOf(error)})`)
    );
  }
  return journal;
}

/** For a caller that has come to wait anyway: waits out an earlier hail's work. Throws why, if `signal` aborts first. */
export async function untilUpgraded(
  { journal, warn }: Pick<Services, "journal" | "warn">,
  signal: AbortSignal,
): Promise<Journal> {
  let isTold = false;
  return await until(() => {
    try {
      return journal();
    } catch (error) {
      if (!(error instanceof UpgradeDelayed)) throw error;
      if (!isTold) warn(`waiting, since the earlier hail is still at work on ${error.work}.`);
      isTold = true;
    }
  }, signal) ?? journal();
}
