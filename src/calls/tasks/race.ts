// A race sends one request to several agents, each in a worktree and a thread of its own.

import { checkVerdict } from "../../base/check.ts";
import { HailError, usageError } from "../../base/errors.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { dollars } from "../../base/text/amounts.ts";
import { duration } from "../../base/text/times.ts";
import { isReadOnly } from "../../config/modes.ts";
import { PERSON } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import type { Journal } from "../../store/journal.ts";
import { joinRace } from "../../store/races.ts";
import { isActive, type Task } from "../../store/tasks.ts";
import { taskOverview } from "../../store/thread_contents.ts";
import type { Plan } from "../plan.ts";
import type { AskRequest } from "../request.ts";
import { applyRetention } from "../retention.ts";
import { planAsk, type Routes } from "../routes.ts";
import { asTasks, type Sent } from "./send.ts";

const MOST_RACERS = 6;

/** Whether the request names several agents. */
export function isRace({ agent = "" }: AskRequest): boolean {
  return agent.includes(",");
}

/** The agents that the word names. One may run more than once. */
function racersOf(agents: string): string[] {
  const names = agents.split(",");
  if (names.length <= MOST_RACERS && names.every(Boolean)) return names;
  throw usageError(
    `a race has 2 to ${MOST_RACERS} agents, with commas and no spaces, as in: hail send claude,codex`,
  );
}

/** A request for each racer. */
export function raceRequests(request: AskRequest): AskRequest[] {
  const { agent = "", thread, continuesThread, ref } = request;
  if (thread !== undefined || continuesThread) {
    throw usageError("each agent in a race gets a new thread. Leave out --thread and --continue.");
  }
  return racersOf(agent).map((agent, i) => ({
    ...request,
    agent,
    worktree: true,
    ref: ref && `${ref}.${i + 1}`,
  }));
}

function checkCanRace({ agent, origin, mode, folder, settings }: Plan): void {
  const oneByOne = "Send each task on its own, with --worktree.";
  if (origin.sender !== PERSON) {
    throw new HailError("refused", `only the person can start a race. ${oneByOne}`);
  }
  if (isReadOnly(mode)) {
    throw usageError(
      `${agent.name} would run in ${mode} mode, which is read-only. Use --mode action, or hail council.`,
    );
  }
  if (settings.needsApproval) throw usageError(`a race cannot wait for approvals. ${oneByOne}`);
  if (folder === undefined) {
    throw usageError(
      `${agent.name} has no project on ${agent.host}. Set cwd under [agents.${agent.name}], or use --cwd.`,
    );
  }
}

/** Sends all the tasks, or none if one is not valid or is refused. */
export async function startRace(
  requests: readonly AskRequest[],
  services: Services,
): Promise<{ readonly id: string; readonly sent: readonly Sent[] }> {
  const racers: Routes[] = [];
  for (const request of requests) racers.push(await planAsk(request, services));
  racers.forEach(([plan]) => checkCanRace(plan));
  await applyRetention(services);
  let id = "";
  const sent = await asTasks(racers, services, (tasks) => id = joinRace(services.journal(), tasks));
  return { id, sent };
}

/** A check that passed counts for more than an outcome: an agent may be denied a tool, and still do the work. */
export function hasWon({ status, check }: Task): boolean {
  return check ? check.passed : status === "completed";
}

export function isLost(racers: readonly Task[]): boolean {
  return !racers.some((task) => isActive(task) || hasWon(task));
}

export const RACE_HEADINGS = ["task", "agent", "outcome", "check", "files", "lines", "time", "cost"] as const;

/** The cells of a racer's row in the race's table. One that is not known is absent. */
export function racerFacts(
  journal: Journal,
  task: Task,
  caller: string,
): Partial<Record<typeof RACE_HEADINGS[number], string>> {
  const { id, agent, status, outcome, check, changes } = task;
  const { seconds, cost } = taskOverview(journal, task, caller);
  return {
    task: id,
    agent,
    outcome: outcome ? outcomeWords(outcome) : status,
    check: check && checkVerdict(check),
    ...changes?.checked && { files: String(changes.count), lines: `+${changes.added} -${changes.removed}` },
    time: seconds === undefined ? undefined : duration(seconds),
    cost: cost === undefined ? undefined : dollars(cost),
  };
}
