import { reachDaemon } from "../ipc/client.ts";
import type { CliContext } from "./context.ts";

/** Resolves once a daemon answers, be it one that was running already. */
export async function startDaemon({ environment, runner }: CliContext, signal: AbortSignal): Promise<void> {
  (await reachDaemon(environment, runner, () => {}, signal)).close();
}
