import { settlesWithin } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import type { Admission } from "../calls/admit.ts";
import type { AskHooks } from "../calls/ask.ts";
import { endOfError, endTaskWhenPossible } from "../calls/tasks/ending.ts";
import { lookAtTask } from "../calls/tasks/follow.ts";
import { callerOf } from "../core/origin.ts";
import { createTask, isActive, linkCall, type TaskEnd } from "../store/tasks.ts";
import { PAGE_UNITS, taskResult } from "./results.ts";
import type { ToolContext, ToolResult } from "./tool.ts";

export interface LongCall<T> {
  readonly kind: "ask" | "council";
  readonly start: (options: AskHooks) => Promise<T>;
  readonly toResult: (value: T) => ToolResult;
  readonly toEnd: (value: T) => TaskEnd;
}

/**
 * Runs a call in this process. If it outlasts `wait_seconds`, which is less than clients wait, it becomes a task and
 * goes on, even if the client leaves. A cancel that crosses its id is for `UnreadResults`. A long reply becomes a task
 * too, to be paged.
 */
export async function runOrDetach<T>(call: LongCall<T>, context: ToolContext): Promise<ToolResult> {
  const { services, signal, shutdown, stayFor } = context;
  const started: Admission[] = [];
  let taskId: string | undefined;
  const onStart = (admission: Admission): void => {
    started.push(admission);
    context.watch(services.journal(), { ask: admission.askId });
    if (taskId) linkCall(services.journal(), taskId, admission.askId);
  };
  const ending = new AbortController();
  const onCancel = (): void => ending.abort(signal.reason);
  const onShutdown = (): void => ending.abort(shutdown.reason);
  signal.throwIfAborted();
  signal.addEventListener("abort", onCancel);
  shutdown.addEventListener("abort", onShutdown);
  const running = call.start({ signal: ending.signal, onStart })
    .finally(() => shutdown.removeEventListener("abort", onShutdown));
  stayFor(running);

  // Without a task, the caller waits for the reply and gets all of it at once, which is better than losing it.
  const promoteToTask = (): string | undefined => {
    if (started.length === 0) return undefined;
    const { kind } = call;
    const names = new Set(started.map(({ plan }) => plan.agent.name));
    const agent = kind === "council" ? [...names].join(",") : undefined;
    try {
      const asks = started.map(({ askId }) => askId);
      return taskId = createTask(services.journal(), asks, { kind, caller: callerOf(services), agent });
    } catch (error) {
      services.warn(`the call could not be made a task: ${messageOf(error)}`);
    }
  };
  const end = (id: string, ending: TaskEnd): Promise<void> =>
    endTaskWhenPossible(services.journal(), id, () => ending, shutdown)
      .catch((error) => services.warn(`the end of task ${id} was not recorded: ${messageOf(error)}`));

  const isInTime = await settlesWithin(running, services.config.mcpWaitSeconds * 1000);
  const slow = isInTime || signal.aborted ? undefined : promoteToTask();
  if (slow) {
    signal.removeEventListener("abort", onCancel);
    stayFor(running.then(call.toEnd, endOfError).then((ending) => end(slow, ending)));
    return taskResult(lookAtTask(services.journal(), slow), services);
  }

  const value = await running;
  const result = call.toResult(value);
  const long = result.text.length > PAGE_UNITS + 1000 && promoteToTask();
  if (!long) return result;
  stayFor(end(long, call.toEnd(value)));
  const task = lookAtTask(services.journal(), long);
  return isActive(task) ? result : taskResult(task, services);
}
