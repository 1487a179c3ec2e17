// All that a thread's screen shows besides its messages.

import { changesText } from "../base/changes.ts";
import { statOrNothing } from "../base/files.ts";
import { plainText } from "../base/text/plain_text.ts";
import { type Choices, projectOf } from "../calls/follow_up.ts";
import { canRetry } from "../calls/recap/read_recap.ts";
import { RACE_HEADINGS, racerFacts } from "../calls/tasks/race.ts";
import { waitLine } from "../calls/tasks/waits.ts";
import { targetOf } from "../calls/workspace/worktree_life.ts";
import { userHome } from "../config/environment.ts";
import { PERSON } from "../config/names.ts";
import { type Approval, lastApprovalIn } from "../store/approvals.ts";
import { lastAsk, readAsk, type RecordedAsk, waitsForPerson } from "../store/asks.ts";
import type { Journal } from "../store/journal.ts";
import { awayReason } from "../store/kept_calls.ts";
import { raceIn, tasksCalled } from "../store/races.ts";
import { readTask } from "../store/tasks.ts";
import { openingOf, type RunningCall, runningCalls, threadTitle } from "../store/thread_contents.ts";
import { namedThreads } from "../store/thread_lists.ts";
import { isStopped } from "../store/threads.ts";
import { unansweredTasksIn } from "../store/watched_calls.ts";
import { openCallsIn, type Worktree, worktreesOfThread } from "../store/worktrees.ts";
import type { PageContext } from "./page_context.ts";
import type { OpenCall, RaceTable, ThreadState, WorktreeRow } from "./talk_wire.ts";
import { shownFolder } from "./transcript.ts";

/** How many of the thread's last calls are looked at for a task that can be retried. */
const RETRYABLE_CALLS = 20;

const REQUEST_WORDS = {
  awaiting: "waits for your approval.",
  approved: "is approved, and has not started.",
  rejected: "was denied. Nothing ran.",
  expired: "was not approved in time. Nothing ran.",
};

function isWaitingForPerson(journal: Journal, ask: number): boolean {
  const { agent, thread, hop } = readAsk(journal, ask)!;
  return waitsForPerson(journal, { agent, thread, hop, anyThread: false }, journal.clock.now()).length > 0;
}

function openCall(journal: Journal, { ask, recipient, task: id, isQueued }: RunningCall): OpenCall {
  const task = isQueued && id ? readTask(journal, id) : undefined;
  const away = awayReason(journal, ask);
  const inReach = isWaitingForPerson(journal, ask) ? "waits for you" : "is working";
  const working = away === undefined ? inReach : `is out of reach: ${away.replace(/\.$/, "")}`;
  const doing = isQueued ? (task && waitLine(journal, task)) ?? "waits for its turn" : working;
  return { call: ask, agent: recipient, doing: plainText(doing) };
}

function placeOf(context: PageContext, ask: RecordedAsk): ThreadState["place"] {
  const { agent, mode, host, folder, worktree } = ask;
  const { permissions = "inherit" }: Choices = JSON.parse(ask.choices);
  const settings = [mode, permissions !== "inherit" && `${permissions} permissions`, worktree && "worktree"];
  return {
    agent,
    settings: settings.flatMap((setting) => setting || []),
    folder: folder === undefined ? host : shownFolder(context, folder, host),
  };
}

function requestOf({ id, state, subject, problem }: Approval): ThreadState["request"] {
  if (state === "used") return undefined;
  const text = `The request to ${subject.agent} ${REQUEST_WORDS[state]} ${plainText(problem ?? "")}`.trim();
  return { id, text, hasEnded: state === "rejected" || state === "expired" };
}

/** The folder that a worktree stands in for. For one on another machine, the git project from which it was asked for. */
export function folderToApplyIn({ journal, hub }: PageContext, worktree: Worktree): string | undefined {
  const { host, source, thread, sender, agent } = worktree;
  if (host === undefined) return source;
  const project = lastAsk(journal, thread, { sender, agent })?.project;
  // The daemon asks from the home folder, which may be a repository of dotfiles.
  if (project === projectOf(userHome(hub.services.environment))) return undefined;
  return project && statOrNothing(`${project}/.git`) ? project : undefined;
}

function worktreeRows(context: PageContext, worktree: Worktree): WorktreeRow[] {
  const { journal } = context;
  const { name, agent, top, changes, isUnapplied, updated } = worktree;
  const isWorking = openCallsIn(journal, worktree).length > 0;
  const [summary = ""] = changesText(changes && { ...changes, worktree: undefined }).split("\n");
  if (isWorking ? top === undefined : !isUnapplied && summary === "") return [];
  const folder = folderToApplyIn(context, worktree);
  return [{
    name,
    target: targetOf(journal, worktree),
    agent,
    state: isWorking ? "working" : isUnapplied ? "unapplied" : "applied",
    summary: isWorking ? "" : plainText(summary),
    folder: folder && shownFolder(context, folder),
    updated,
  }];
}

function raceTable(journal: Journal, race: string): RaceTable {
  const tasks = tasksCalled(journal, race).tasks.flatMap((id) => readTask(journal, id) ?? []);
  const facts = tasks.map((task) => {
    const racer = racerFacts(journal, task, PERSON);
    return task.retriedAs ? { ...racer, outcome: `${racer.outcome}, retried` } : racer;
  });
  const headings = RACE_HEADINGS.filter((heading) =>
    heading !== "task" && facts.some((racer) => racer[heading] !== undefined)
  );
  const cellsOf = (i: number): string[] => headings.map((heading) => facts[i]![heading] ?? "-");
  return { headings, racers: tasks.map(({ thread }, i) => ({ thread, cells: cellsOf(i) })) };
}

export function threadState(context: PageContext, thread: string): ThreadState {
  const { journal } = context;
  const [opening, approval] = [openingOf(journal, thread), lastApprovalIn(journal, thread)];
  const [activity] = namedThreads(journal, [thread]);
  const own = lastAsk(journal, thread, { sender: PERSON });
  const ask = own ?? (opening && lastAsk(journal, thread, { sender: opening.sender }));
  const worktrees = worktreesOfThread(journal, thread).flatMap((one) => worktreeRows(context, one));
  const [race, stopped] = [raceIn(journal, thread), isStopped(journal, thread)];
  const asked = approval && { agent: approval.subject.agent, settings: [approval.subject.mode] };
  const isRetryable = (id: string): boolean => {
    const task = readTask(journal, id);
    return task !== undefined && canRetry(journal, task);
  };
  return {
    exists: opening !== undefined || approval !== undefined || worktrees.length > 0,
    title: opening ? threadTitle(opening) : asked ? `Request to ${asked.agent}` : "",
    isStopped: stopped,
    calls: runningCalls(journal, thread).map((call) => openCall(journal, call)),
    place: ask ? placeOf(context, ask) : asked,
    takesFollowUp: own !== undefined,
    request: approval && (approval.closed ?? Infinity) >= (activity?.ts ?? 0)
      ? requestOf(approval)
      : undefined,
    worktrees,
    retryable: stopped ? [] : unansweredTasksIn(journal, thread, RETRYABLE_CALLS).filter(isRetryable),
    race: race === undefined ? undefined : raceTable(journal, race),
  };
}
