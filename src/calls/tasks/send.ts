import { HailError, messageOf, usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { callerOf } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { useApproval } from "../../store/decisions.ts";
import { wasHostReached } from "../../store/host_waits.ts";
import type { Journal } from "../../store/journal.ts";
import { markedWork } from "../../store/process_locks.ts";
import { setSchedule, unstartedTask } from "../../store/queue.ts";
import {
  callsOfTask,
  countSentTasks,
  createTask,
  hasHadWorker,
  readTask,
  type Task,
} from "../../store/tasks.ts";
import { TREE_WAIT } from "../../store/tree_turns.ts";
import { type Admission, entryOf, tryToAdmit, wakeMirror } from "../admit.ts";
import { announce, warnOfLeftOut } from "../announce.ts";
import type { Routes } from "../routes.ts";
import { threadWait } from "../turns/thread_turns.ts";
import { otherAtWork } from "../workspace/tree_turns.ts";
import { dispatch } from "./dispatch.ts";
import { handOver, keepOrder, mayStartNow } from "./hand_over.ts";
import { warnOfMissingPermissions } from "./permission_warning.ts";
import { digestOf, taskOfRef } from "./refs.ts";
import { scheduleOf } from "./schedule.ts";

export interface Sent {
  readonly task: Task;
  readonly reused: boolean;
}

/** Throws while a task runs that the journal has lost. Its ref is lost too, so a new task could be the same one again. */
function checkNoTaskIsLost(journal: Journal): void {
  const lost = markedWork(journal.home).find(({ id }) => id.startsWith("k-") && !hasHadWorker(journal, id));
  if (!lost) return;
  throw new HailError(
    "refused",
    `${journal.home} was deleted or replaced while task ${lost.id} was running, and this may be the same work. ` +
      `Wait until that has ended, or end it with: kill ${parseInt(lost.holder)}`,
  );
}

function checkRoom(journal: Journal, { maxRunning, maxQueued }: Services["config"]["tasks"]): void {
  const active = countSentTasks(journal);
  if (active < maxRunning + maxQueued) return;
  throw new HailError(
    "temporary",
    `${active} tasks are running or queued, which is the most. Do not retry until one has ended: hail tasks`,
  );
}

/** The worker has nobody to tell. How a task that waits in its thread will run is known only when it starts. */
function announceTask(id: string, { askId, plan }: Admission, services: Services): void {
  const { warn, inform = warn } = services;
  const { wait: scheduled } = unstartedTask(services.journal(), id) ?? {};
  if (scheduled?.kind === "time") inform(`it waits for ${scheduled.text}.`);
  if (plan.agent.target.kind === "pinned") {
    inform(
      `${plan.agent.name} is behind a pinned key, which cannot detach. The task ends if its connection does.`,
    );
  }
  const wait = threadWait(services.journal(), askId, plan);
  if (wait) return plan.request.isNextTurn ? undefined : inform(`${wait}, so this one waits.`);
  const other = scheduled?.kind === TREE_WAIT && otherAtWork(services.journal(), askId);
  if (other) inform(`${other}, so this one waits. With --worktree, a task runs beside it.`);
  announce(plan, services);
  warnOfLeftOut(plan.agent, plan.followUp ?? plan.fresh, services);
}

interface RecordedTask {
  readonly task: Task;
  /** Absent for a task that its ref has given again. */
  readonly admission?: Admission;
  readonly startsNow?: boolean;
}

/** Does what needs no lock, and returns the rest, which belongs in a transaction. That returns a guard's refusal. */
function recorderOf(routes: Routes, services: Services): () => RecordedTask | HailError {
  const [{ request, origin }] = routes;
  const { ref, frozen } = request;
  if (ref !== undefined && !/^[\w.:-]{1,64}$/.test(ref)) {
    throw usageError(
      `${JSON.stringify(excerpt(ref, 70))} is not a ref. Use 1 to 64 of A-Z, a-z, 0-9 and ._:-`,
    );
  }
  const entry = entryOf(request);
  const digest = ref === undefined ? undefined : digestOf(request, origin.sender);
  const journal = services.journal();
  return () => {
    const earlier = ref === undefined ? undefined : taskOfRef(journal, ref, digest);
    if (earlier) {
      const [first] = callsOfTask(journal, earlier.id);
      // The work that it approves has been done, so it must not stay open.
      if (frozen && first) useApproval(journal, frozen.approval, first.ask);
      return { task: earlier };
    }
    checkNoTaskIsLost(journal);
    checkRoom(journal, services.config.tasks);
    const schedule = scheduleOf(routes[0], journal);
    const admission = tryToAdmit(routes, entry, services, "queued");
    if (admission instanceof HailError) return admission;
    const { agent, skill } = request;
    const task = { kind: "sent", caller: callerOf(services), agent, skill, ref, digest } as const;
    const id = createTask(journal, [admission.askId], task);
    keepOrder(id, request, admission, services);
    setSchedule(journal, id, schedule);
    return {
      task: readTask(journal, id)!,
      admission,
      startsNow: mayStartNow(id, admission.plan, services),
    };
  };
}

const FIRST_CONTACT_SECONDS = 5;

/** A queued task would wait for a mistyped host as for one that is down, and by then its sender has left. */
async function warnOfUnknownHost({ plan: { agent } }: Admission, services: Services): Promise<void> {
  const { host } = agent;
  if (host === undefined || wasHostReached(services.journal(), host)) return;
  const { connectionError } = await import("./host_probes.ts");
  const { runner, config: { secretVariables } } = services;
  const limit = AbortSignal.timeout(FIRST_CONTACT_SECONDS * 1000);
  const error = await connectionError(host, runner, secretVariables, limit).catch(() => undefined);
  if (error) services.warn(`the task is queued, but hail has never reached its host: ${error.message}`);
}

async function launch(
  { task, admission, startsNow = false }: RecordedTask,
  services: Services,
): Promise<Sent> {
  if (!admission) return { task, reused: true };
  announceTask(task.id, admission, services);
  await handOver(task, admission.askId, startsNow, services);
  if (!startsNow) await warnOfUnknownHost(admission, services);
  await warnOfMissingPermissions(task.id, admission.plan, services);
  await (await import("./end_notice.ts")).arrangeEndNotice(task, admission.plan.origin.sender, services);
  return { task, reused: false };
}

/**
 * Runs the call in the background. It has passed every guard, and has a worker or is in the queue, by the time that
 * this resolves. Throws what an ask would throw before it starts.
 */
export async function asTask(routes: Routes, services: Services): Promise<Sent> {
  const record = recorderOf(routes, services);
  // The tasks that a restart has left in the queue come first.
  await dispatch(services);
  const recorded = services.journal().transaction(record);
  wakeMirror(services);
  if (recorded instanceof HailError) throw recorded;
  return await launch(recorded, services);
}

/** As `asTask` for several calls, of which the guards admit all or none. `join` gets their ids in that transaction. */
export async function asTasks(
  calls: readonly Routes[],
  services: Services,
  join: (tasks: readonly string[]) => void,
): Promise<Sent[]> {
  const recorders = calls.map((routes) => recorderOf(routes, services));
  await dispatch(services);
  const all = services.journal().transaction(() => {
    const admitted = recorders.map((record) => {
      const recorded = record();
      if (recorded instanceof HailError) throw recorded;
      return recorded;
    });
    join(admitted.map(({ task }) => task.id));
    return admitted;
  });
  wakeMirror(services);
  return await Promise.all(all.map((recorded) =>
    launch(recorded, services).catch((error) => {
      // The others have started, so their caller still needs the ids.
      services.warn(messageOf(error));
      return { task: recorded.task, reused: false };
    })
  ));
}
