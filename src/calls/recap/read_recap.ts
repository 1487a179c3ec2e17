import { outcomeWords } from "../../base/outcome.ts";
import { titleOf } from "../../base/text/plain_text.ts";
import { utcTime } from "../../base/text/times.ts";
import { PERSON } from "../../config/names.ts";
import { type PendingDecision, whatWaits } from "../../decisions/approvals/waiting.ts";
import { headingOf } from "../../decisions/request.ts";
import type { Journal } from "../../store/journal.ts";
import { totalsSince } from "../../store/spending.ts";
import { isActive, readTasksSince, type Task } from "../../store/tasks.ts";
import { taskOverview } from "../../store/thread_contents.ts";
import { keysNotice } from "../tasks/waits.ts";
import { mergedRecap, type Recap, type RecapEntry, type RecapSection } from "./recap.ts";

function decisionEntry(decision: PendingDecision): RecapEntry {
  const { id } = decision;
  const time = utcTime(decision.created);
  if ("approval" in decision) {
    const { sender: agent, subject } = decision.approval;
    const title = `Execute on ${subject.agent}`;
    return { id, state: "approval", agent, title, time, next: `hail approve ${id}` };
  }
  const { kind, request, sender } = decision.question;
  const state = kind === "gate" ? "approval" : kind;
  const [agent, title] = [titleOf(request.origin.agent ?? sender), titleOf(headingOf(request))];
  return { id, state, agent, title, time, next: `hail human answer ${id}` };
}

function placeOf(
  { status, outcome = "failed", isOutOfReach }: Task,
): [RecapSection, state: string, command: string] {
  if (status === "submitted") return ["queued", "queued", "wait"];
  if (status === "working") return ["running", isOutOfReach ? "out of reach" : "running", "tail"];
  if (status === "completed") return ["finished", "finished", "status"];
  return ["failed", outcomeWords(outcome), "status"];
}

function taskPart(journal: Journal, task: Task, caller: string): Partial<Recap> {
  const { id, title, agent = task.skill, changes, updated } = task;
  const [section, state, command] = keysNotice(journal, task)
    ? ["queued", "lacks a key", "status"]
    : placeOf(task);
  const counts = changes?.checked && changes.count > 0 && !isActive(task)
    ? { files: changes.count, added: changes.added, removed: changes.removed }
    : {};
  const cost_usd = section === "queued" ? undefined : taskOverview(journal, task, caller).cost;
  const [time, next] = [utcTime(updated), task.race ? `hail status ${task.race}` : `hail ${command} ${id}`];
  return { [section]: [{ id, state, agent, title, time, ...counts, cost_usd, next }], ...counts };
}

/** All of a recap that the journal holds: what is open now, and what has ended since `since`. */
export function readRecap(journal: Journal, since: number, caller: string): Recap {
  const totals = caller === PERSON ? totalsSince(journal, since, caller) : undefined;
  return mergedRecap([
    {
      waiting: whatWaits(journal).map(decisionEntry).filter(({ state }) => state !== "notice"),
      cost_usd: totals?.cost_usd ?? undefined,
      calls_without_cost: totals?.calls_without_cost,
    },
    ...readTasksSince(journal, since).map((task) => taskPart(journal, task, caller)),
  ]);
}
