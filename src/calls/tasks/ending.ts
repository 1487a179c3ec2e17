import { asHailError, cutoffOf, isOutOfSpace } from "../../base/errors.ts";
import { removeIfPresent, statOrNothing } from "../../base/files.ts";
import { maskCutSecret } from "../../base/text/mask_secrets.ts";
import { endCall, endWithError } from "../../store/calls.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { reapPayloads, recordPayload, writePayload } from "../../store/payloads.ts";
import type { UnstartedTask } from "../../store/queue.ts";
import { awaitsWorker, endTask, isActive, type Task, type TaskEnd } from "../../store/tasks.ts";
import { untilRecorded } from "../../store/until_recorded.ts";
import { type Answer, partialOf } from "../ask.ts";

export function endOfAnswer({ ok, reply: result, problem: error }: Answer): TaskEnd {
  return ok ? { status: "completed", result } : { status: "failed", result, error, failure: "agent_error" };
}

export function endOfError(thrown: unknown): TaskEnd {
  const { message: error, kind: failure } = asHailError(thrown);
  // Under another program's lock, the order to cancel is not in the journal.
  const status = cutoffOf(thrown) === "cancelled" ? "cancelled" : "failed";
  return { status, result: partialOf(thrown), error, failure };
}

/** As `endOfError`. It also ends the task's call, if the error came before the call had started. */
export function endWithCall(journal: Journal, askId: number, error: unknown): TaskEnd {
  endCall(journal, askId, endWithError(asHailError(error), false));
  return endOfError(error);
}

/** Records the end masked. A result that masking changes is also kept exactly, for the task's caller. */
export function recordTaskEnd(journal: Journal, id: string, end: TaskEnd): void {
  const { status, result: exact = "", error = "" } = end;
  const result = masked(status === "completed" ? exact : maskCutSecret(exact));
  const payload = result === exact ? undefined : { kind: "result", id } as const;
  if (payload) writePayload(journal, payload, exact);
  const maskedEnd = { ...end, result, error: masked(error) };
  journal.transaction(() => {
    if (payload) recordPayload(journal, payload);
    endTask(journal, id, maskedEnd);
  });
  // A task that ends in the queue still has its order.
  reapPayloads(journal);
}

/** Ends a queued task that will never start, unless a worker has it by now. */
export function failUnstarted(journal: Journal, { id, askId }: UnstartedTask, error: unknown): void {
  journal.transaction(() => {
    if (awaitsWorker(journal, id)) recordTaskEnd(journal, id, endWithCall(journal, askId, error));
  });
}

/** An empty file, which takes no space. It tells other processes that a full disk keeps the task from ending. */
function heldMarker({ home }: Journal, task: string): string {
  return `${home}/running/${task}.held`;
}

/** Records the task's end, at once if it can. `end` may write to the journal too, and is called at each try. */
export async function endTaskWhenPossible(
  journal: Journal,
  id: string,
  end: () => TaskEnd,
  signal: AbortSignal,
): Promise<void> {
  const markHeld = (error: unknown): void => {
    try {
      if (isOutOfSpace(error)) Deno.writeFileSync(heldMarker(journal, id), new Uint8Array(), { mode: 0o600 });
    } catch {
      // The result stays in memory all the same.
    }
  };
  await untilRecorded(() => recordTaskEnd(journal, id, end()), signal, markHeld)
    .finally(() => removeIfPresent(heldMarker(journal, id)));
}

/** What the person must do for the task to end, if its result is waiting for space. */
export function heldNotice(journal: Journal, task: Task): string | undefined {
  return isActive(task) && statOrNothing(heldMarker(journal, task.id))
    ? `the disk of ${journal.home} is full, so the result of ${task.id} is held in memory. Free some disk space.`
    : undefined;
}
