import { reachDaemon } from "../ipc/client.ts";
import type { Session } from "./session.ts";

/** Resolves once a daemon answers, be it one that was running already. */
export async function startDaemon({ environment, runner }: Session, signal: AbortSignal): Promise<void> {
  (await reachDaemon(environment, runner, () => {}, signal)).close();
}
