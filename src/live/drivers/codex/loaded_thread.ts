import { listAt, valueAt } from "../../../base/text/json.ts";
import type { SessionStatus } from "../../driver.ts";

/** What the daemon tells all its clients of a thread that it has in memory. */
export interface LoadedThread {
  readonly id: string;
  /** For a subagent, the thread at the top of its tree. */
  readonly root?: LoadedThread;
  /** For such a root, those at every depth. */
  readonly subagents: Set<LoadedThread>;
  readonly dir: string;
  /** Whether a terminal may be showing it as its conversation. */
  isConversation: boolean;
  title?: string;
  status: SessionStatus;
  /** In Unix milliseconds. */
  usedAt: number;
  /** Whether it has had no turn. */
  isEmpty: boolean;
}

export function statusOf(status: unknown): SessionStatus {
  const type = valueAt(status, "type");
  if (type === "active") return listAt(status, "activeFlags").length > 0 ? "waiting" : "busy";
  return type === "systemError" ? "failed" : "idle";
}

export function isWorking(status: SessionStatus): boolean {
  return status === "busy" || status === "waiting";
}
