import { settlesWithin } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import type { AskOptions } from "../calls/ask.ts";
import { endOfError } from "../calls/tasks/ending.ts";
import { lookAtTask } from "../calls/tasks/follow.ts";
import { endTaskWhenPossible } from "../calls/tasks/held.ts";
import { Adoption } from "../calls/tasks/promote_to_task.ts";
import { isActive, type TaskEnd } from "../calls/tasks/records.ts";
import { PAGE_UNITS, taskResult } from "./results.ts";
import type { ToolContext, ToolResult } from "./tool.ts";

export interface LongCall<T> {
  readonly kind: "ask" | "council";
  readonly start: (options: AskOptions) => Promise<T>;
  readonly toResult: (value: T) => ToolResult;
  readonly toEnd: (value: T) => TaskEnd;
}

/**
 * Runs a call in this process. If it outlasts `wait_seconds`, which is less than clients wait, it becomes a task and
 * goes on; from then on the request's cancellation no longer ends it. A long reply becomes a task too, to be paged.
 */
export async function runOrDetach<T>(call: LongCall<T>, context: ToolContext): Promise<ToolResult> {
  const { services, signal, shutdown, stayFor } = context;
  const adoption = new Adoption(call.kind, services);
  const ending = new AbortController();
  const onCancel = (): void => ending.abort(signal.reason);
  const onShutdown = (): void => ending.abort(shutdown.reason);
  signal.throwIfAborted();
  signal.addEventListener("abort", onCancel);
  shutdown.addEventListener("abort", onShutdown);
  const running = call.start({ signal: ending.signal, onStart: adoption.onStart })
    .finally(() => shutdown.removeEventListener("abort", onShutdown));
  stayFor(running);

  // Without a task, the caller waits for the reply and gets all of it at once, which is better than losing it.
  const adopt = (): string | undefined => {
    try {
      return adoption.agents.length === 0 ? undefined : adoption.adopt();
    } catch (error) {
      services.warn(`the call could not be made a task: ${messageOf(error)}`);
    }
  };
  const end = (id: string, ending: TaskEnd): Promise<void> =>
    endTaskWhenPossible(services.journal(), id, () => ending, shutdown)
      .catch((error) => services.warn(`the end of task ${id} was not recorded: ${messageOf(error)}`));

  const isInTime = await settlesWithin(running, services.config.mcpWaitSeconds * 1000);
  const slow = isInTime || signal.aborted ? undefined : adopt();
  if (slow) {
    signal.removeEventListener("abort", onCancel);
    stayFor(running.then(call.toEnd, endOfError).then((ending) => end(slow, ending)));
    return taskResult(lookAtTask(services.journal(), slow), services);
  }

  const value = await running;
  const result = call.toResult(value);
  const long = result.text.length > PAGE_UNITS + 1000 && adopt();
  if (!long) return result;
  stayFor(end(long, call.toEnd(value)));
  const task = lookAtTask(services.journal(), long);
  return isActive(task) ? result : taskResult(task, services);
}
