import { SHORT_WAIT_MS } from "../store/journal.ts";
import { setWaiter, type Waiter } from "../store/waiters.ts";
import { agentSign, hasCallVariables } from "./origin.ts";
import type { Services } from "./services.ts";

type WaiterServices = Pick<
  Services,
  "environment" | "face" | "journal" | "conversation" | "toolCall" | "isForAgent"
>;

/**
 * This process, if a live session may be what runs it and waits for it. It only reads variables: the daemon looks for the
 * session, and only once there is a decision.
 */
export function waiterOf(services: WaiterServices): Waiter | undefined {
  const { environment: { variables }, face, toolCall, isForAgent } = services;
  if (isForAgent || !["cli", "mcp", "library"].includes(face) || hasCallVariables(variables)) {
    return undefined;
  }
  const { locks, clock } = services.journal();
  const conversation = (services.conversation ?? variables.CODEX_THREAD_ID)?.slice(0, 100);
  return { holder: locks.id, conversation, toolCall, since: clock.now() };
}

/** Records that an agent now waits for a task or a decision. The person's own wait does not take its place. Never throws. */
export function recordWait(id: string, services: WaiterServices): void {
  if (services.face !== "mcp" && !agentSign(services.environment.variables)) return;
  try {
    const [journal, waiter] = [services.journal(), waiterOf(services)];
    if (waiter) journal.unlessBusy(SHORT_WAIT_MS, () => setWaiter(journal, id, waiter));
  } catch {
    // A journal that cannot be written can still be waited on. The session then shows as busy.
  }
}
