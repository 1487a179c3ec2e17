// The life of a remote task beyond its call: going on with one whose worker has died, giving one up, and tidying up.

import { backoffMs, pause } from "../../base/async.ts";
import { CutoffError, HailError } from "../../base/errors.ts";
import type { Services } from "../../core/services.ts";
import type { Remote } from "../../runner/job.ts";
import { CANCELLED, endCall, endWithError } from "../../store/calls.ts";
import { lastUsageOf, lastWordsOf } from "../../store/events.ts";
import type { Journal } from "../../store/journal.ts";
import {
  awayReason,
  forgetKeptJobs,
  hostsWithSpentJobs,
  type KeptCallRow,
  keptFile,
  spentKeptJobs,
} from "../../store/kept_calls.ts";
import { readPayload, reapPayloads } from "../../store/payloads.ts";
import { callsOfTask, endTask } from "../../store/tasks.ts";
import type { Admission } from "../admit.ts";
import { type KeptOrder, LeftRunning, noteAway } from "../kept_call.ts";
import { movedTo } from "../plan.ts";
import { planRoutes } from "../routes.ts";

const DISCARD_TRIES = 5;
/** After a fault that only the person can mend, such as a refused key, no worker tries again for this long. */
const REST_MS = 60_000;

/** Whether `error` says that the task goes on without this process. Resolves once another may take it over. */
export async function isLeftRunning(error: unknown, signal: AbortSignal): Promise<boolean> {
  if (error instanceof LeftRunning && error.needsRest) await pause(REST_MS, signal);
  return error instanceof LeftRunning;
}

/** Plans a call that was taken over. If that cannot be done now, its work on the host must not be lost over it. */
export async function readmit(
  journal: Journal,
  { ask, name }: KeptCallRow,
  services: Promise<Services>,
): Promise<Admission> {
  try {
    const kept = readPayload(journal, keptFile(name, "order"));
    if (!kept) throw new HailError("other", "its request is gone from hail's folder.");
    const { request, origin, agent, lastMessage, worktreeFolder }: KeptOrder = JSON.parse(kept);
    const routes = await planRoutes(request, origin, await services, ask);
    const plan = routes.find((route) => route.agent.name === agent && route.agent.target.kind === "ssh");
    if (!plan) throw new HailError("not_found", `${agent} is no longer an agent with a host.`);
    const placed = worktreeFolder ? movedTo(plan, worktreeFolder) : plan;
    // Another agent might run here, and this process lacks the sender's keys.
    return { askId: ask, plan: { ...placed, lastMessage }, fallbacks: [], isTakenOver: true };
  } catch (error) {
    noteAway(journal, ask, error);
    throw new LeftRunning(true);
  }
}

/** Removes the files of every ended task from the host, and all that have expired. False if it did not answer. */
export async function tidyHost(
  remote: Remote,
  { journal: open, runner, config: { secretVariables } }: Pick<Services, "journal" | "runner" | "config">,
  signal: AbortSignal,
  mostTries = DISCARD_TRIES,
): Promise<boolean> {
  const journal = open();
  for (let tries = 0; tries < mostTries && !signal.aborted; tries++) {
    const jobs = spentKeptJobs(journal, remote.host);
    if (jobs.length === 0) return true;
    const names = jobs.map(({ name }) => name);
    const hasFiles = jobs.some(({ isOrdered }) => isOrdered);
    if (!hasFiles || await runner.discardKept(remote, names, secretVariables)) {
      forgetKeptJobs(journal, names);
      return true;
    }
    if (tries < mostTries - 1) await pause(backoffMs(tries, 500, 4000), signal);
  }
  return false;
}

/** Tidies every host that may still have the files of an ended task, and warns of one that does not answer. */
export async function tidyHosts(services: Services, signal: AbortSignal): Promise<void> {
  await Promise.all(
    hostsWithSpentJobs(services.journal()).map(async (host) => {
      const remote = { host, isPinned: false, reuseConnection: false };
      if (await tidyHost(remote, services, signal, 1).catch(() => false)) return;
      services.warn(`${host} did not answer, so the files of ended tasks stay there until they expire.`);
    }),
  );
}

/** Ends a cancelled task that is out of reach, without word from its host. */
export function giveUp(journal: Journal, id: string): void {
  const message =
    `${CANCELLED} It may still be running on its host, until its timeout or hail's next task there.`;
  const error = new CutoffError("cancelled", "interrupted", message);
  journal.transaction(() => {
    const call = callsOfTask(journal, id).find(({ ask }) => awayReason(journal, ask) !== undefined);
    if (!call) return;
    const end = endWithError(error, true, lastWordsOf(journal, call.ask));
    endCall(journal, call.ask, { ...end, used: lastUsageOf(journal, call.ask) });
    endTask(journal, id, { status: "cancelled", result: end.partialReply, error: end.reason });
  });
  reapPayloads(journal);
}
