import type { Changes } from "../../base/changes.ts";
import { type OutcomeName, outcomeWords } from "../../base/outcome.ts";
import { titleOf } from "../../base/text/plain_text.ts";
import { utcTime } from "../../base/text/times.ts";
import { LIVE_PREFIX, PERSON } from "../../config/names.ts";
import { type PendingDecision, whatWaits } from "../../decisions/approvals/waiting.ts";
import { headingOf } from "../../decisions/request.ts";
import type { Journal } from "../../store/journal.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { hasPayload } from "../../store/payloads.ts";
import { listSessions } from "../../store/session_list.ts";
import { totalsSince } from "../../store/spending.ts";
import { isActive, latestTry, readTask, readTasksSince, type Task } from "../../store/tasks.ts";
import { openingOf, taskOverview } from "../../store/thread_contents.ts";
import { openCallsIn, unappliedWorktrees, type Worktree } from "../../store/worktrees.ts";
import { hostNotice, keysNotice, waitOf } from "../tasks/waits.ts";
import { targetOf } from "../workspace/worktree_life.ts";
import { mergedRecap, type Recap, type RecapEntry, type RecapSection } from "./recap.ts";
import { sessionParts } from "./session_entries.ts";

function decisionEntry(decision: PendingDecision, sessions: readonly LiveSession[]): RecapEntry {
  const { id } = decision;
  const time = utcTime(decision.created);
  if ("approval" in decision) {
    const { sender: agent, subject } = decision.approval;
    const title = `Execute on ${subject.agent}`;
    return { id, state: "approval", agent, title, time, next: `hail approve ${id}` };
  }
  const { kind, request, sender } = decision.question;
  const state = kind === "gate" ? "approval" : kind;
  const askers = sessions.filter(({ state, questions }) => state === "waiting" && questions?.includes(id));
  const heading = askers.length === 1 ? `${askers[0]!.name}: ${headingOf(request)}` : headingOf(request);
  const [agent, title] = [titleOf(request.origin.agent ?? sender), titleOf(heading)];
  return { id, state, agent, title, time, next: `hail human answer ${id}` };
}

/** Another try is likely to get further. After any other outcome, the error is to be read first. */
const WORTH_RETRYING: readonly OutcomeName[] = ["interrupted", "timed_out", "limited", "cut", "out_of_turns"];

export function canRetry(journal: Journal, { id, status, retriedAs }: Task): boolean {
  return (status === "failed" || status === "cancelled") && !retriedAs &&
    hasPayload(journal, { kind: "order", id });
}

function placeOf(journal: Journal, task: Task): [RecapSection, state: string, next: string] {
  const { id, status, outcome = "failed", race } = task;
  // A race's table says more than any one of its tasks.
  const look = (command: string): string => race ? `status ${race}` : `${command} ${id}`;
  if (keysNotice(journal, task)) return ["waiting", "lacks a key", `status ${id}`];
  if (status === "submitted") {
    return ["queued", hostNotice(journal, task) ? "out of reach" : "queued", look("wait")];
  }
  if (status === "working") return ["running", task.isOutOfReach ? "out of reach" : "running", look("tail")];
  if (status === "completed") return ["finished", "finished", look("status")];
  const next = WORTH_RETRYING.includes(outcome) && canRetry(journal, task) ? `retry ${id}` : look("status");
  return ["failed", outcomeWords(outcome), next];
}

function countsOf(changes: Changes | undefined): Pick<RecapEntry, "files" | "added" | "removed"> {
  return changes?.checked && changes.count > 0
    ? { files: changes.count, added: changes.added, removed: changes.removed }
    : {};
}

/** One row for a task and its retries, which is the last try's, with the files of all. */
function triesPart(journal: Journal, tries: readonly Task[], caller: string): Partial<Recap> {
  const counted = tries.filter((task) => !isActive(task)).map(({ changes }) => countsOf(changes));
  const { files, added, removed } = mergedRecap(counted);
  const counts = files > 0 ? { files, added, removed } : {};
  const task = tries.at(-1)!;
  const { id, title, agent = task.skill, updated, check } = task;
  const [section, state, command] = placeOf(journal, task);
  const costs = tries.filter(({ status }) => status !== "submitted")
    .map((tried) => ({ cost_usd: taskOverview(journal, tried, caller).cost }));
  const entry: RecapEntry = {
    id,
    state,
    agent,
    title,
    time: utcTime(updated),
    ...counts,
    check_passed: check?.passed,
    waits_for: waitOf(journal, task),
    cost_usd: mergedRecap(costs).cost_usd,
    next: `hail ${command}`,
  };
  return { [section]: [entry], ...counts };
}

export const LOST_STEER = "steer not delivered";

function lostSteerEntry({ id, agent, title, updated }: Task): RecapEntry {
  return {
    id,
    state: LOST_STEER,
    agent,
    title,
    time: utcTime(updated),
    next: `hail status ${id}`,
  };
}

function unappliedEntry(journal: Journal, worktree: Worktree): RecapEntry {
  const { agent, thread, changes, updated } = worktree;
  const id = targetOf(journal, worktree);
  const task = readTask(journal, id);
  // The work outlives the pruning of its thread.
  const title = task?.title ?? titleOf(openingOf(journal, thread)?.text ?? worktree.source);
  const facts = { time: utcTime(updated), ...countsOf(changes), check_passed: task?.check?.passed };
  return { id, state: "unapplied", agent, title, ...facts, next: `hail diff ${id}` };
}

/** A task whose work waits has only that row, which then also says what it cost, and how it failed. */
function withEachTaskOnce(recap: Recap): Recap {
  const unapplied = new Set(recap.waiting.filter(({ state }) => state === "unapplied").map(({ id }) => id));
  const ends = new Map([...recap.failed, ...recap.finished].map((entry) => [entry.id, entry]));
  const waiting = recap.waiting.map((entry) => {
    const end = entry.state === "unapplied" && ends.get(entry.id);
    if (!end) return entry;
    const failure = recap.failed.includes(end) && { outcome: end.state, next: end.next };
    return { ...entry, cost_usd: end.cost_usd, ...failure };
  });
  const isOwnRow = ({ id }: RecapEntry): boolean => !unapplied.has(id);
  return {
    ...recap,
    waiting,
    failed: recap.failed.filter(isOwnRow),
    finished: recap.finished.filter(isOwnRow),
  };
}

/** False for a question, an approval, a permission prompt or a live session. */
export function isAboutWork({ id, state }: RecapEntry): boolean {
  return !["question", "approval", "permission"].includes(state) && !id.startsWith(LIVE_PREFIX);
}

/** What is open now, and what has ended since `since`. Its cost does not grow with the calls that were no tasks. */
export function readRecapEntries(journal: Journal, since: number, caller: string): Recap {
  const idle = unappliedWorktrees(journal).filter((worktree) => openCallsIn(journal, worktree).length === 0);
  const tasks = readTasksSince(journal, since);
  const tries = Map.groupBy(tasks, ({ id, retriedAs }) => retriedAs ? latestTry(journal, id)?.id : id);
  const [decisions, sessions] = [whatWaits(journal), listSessions(journal, since)];
  const questions = decisions.flatMap((decision) => "question" in decision ? decision.question : []);
  return withEachTaskOnce(mergedRecap([
    { waiting: decisions.map((at) => decisionEntry(at, sessions)).filter(({ state }) => state !== "notice") },
    ...sessionParts(journal, sessions, since, questions),
    { waiting: idle.reverse().map((worktree) => unappliedEntry(journal, worktree)) },
    { waiting: tasks.filter(({ hasLostSteer }) => hasLostSteer && caller === PERSON).map(lostSteerEntry) },
    ...[...tries.values()].map((same) => triesPart(journal, same, caller)),
  ]));
}

/** All of a recap that the journal holds. */
export function readRecap(journal: Journal, since: number, caller: string): Recap {
  const entries = readRecapEntries(journal, since, caller);
  const totals = caller === PERSON ? totalsSince(journal, since, caller) : undefined;
  const costs = { cost_usd: totals?.cost_usd ?? undefined, calls_without_cost: totals?.calls_without_cost };
  return mergedRecap([entries, costs]);
}
