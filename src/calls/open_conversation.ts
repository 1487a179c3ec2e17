// Continuing a thread's conversation in its agent's own terminal interface.

import { keepsConversations } from "../agents/conversations.ts";
import { terminalJobFor } from "../agents/job_for.ts";
import { ifOpenInTerminal } from "../agents/open_in_terminal.ts";
import { EXIT_CODES, HailError, usageError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { shellQuote } from "../base/text/shell_quote.ts";
import type { Agent } from "../config/agent.ts";
import { isReadOnly } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import { agentsAskedIn, lastAsk, openAsksIn, readAsk, type RecordedAsk } from "../store/asks.ts";
import { conversationsOf } from "../store/conversations.ts";
import { findId, resolveId } from "../store/ids.ts";
import type { Journal } from "../store/journal.ts";
import { holdOpen } from "../store/open_conversations.ts";
import { callsOfTask } from "../store/tasks.ts";
import { findAgent } from "./find_agent.ts";
import type { Choices } from "./follow_up.ts";

export interface OpenRequest {
  /** A thread or a task, or the start of its id. */
  readonly target: string;
  readonly agent?: string;
}

/** The last ask of each agent in the task or thread. Those that the person asked hide those that were only consulted. */
function candidates(journal: Journal, { target, agent }: OpenRequest): RecordedAsk[] {
  const isTask = !findId(journal, "thread", target) &&
    (target.startsWith("k-") || findId(journal, "task", target));
  if (isTask) {
    const asks = callsOfTask(journal, resolveId(journal, "task", target)).flatMap(({ ask }) =>
      readAsk(journal, ask) ?? []
    );
    return [...new Map(asks.map((ask) => [ask.agent, ask])).values()];
  }
  const thread = resolveId(journal, "thread", target);
  const lastOfEach = (sender?: string): RecordedAsk[] =>
    agentsAskedIn(journal, thread).flatMap((agent) => lastAsk(journal, thread, { agent, sender }) ?? []);
  const own = lastOfEach(PERSON);
  return own.some((ask) => ask.agent === (agent ?? ask.agent)) ? own : lastOfEach();
}

function chosenAsk(journal: Journal, request: OpenRequest): RecordedAsk {
  const asks = candidates(journal, request);
  const [ask, another] = asks.filter(({ agent }) => agent === (request.agent ?? agent));
  if (ask && !another) return ask;
  const target = excerpt(request.target, 64);
  if (asks.length === 0) {
    throw new HailError("not_found", `no agent was asked in ${target}. See: hail threads`);
  }
  const problem = ask ? "several agents took part" : `${excerpt(request.agent!, 40)} took no part`;
  const names = asks.map(({ agent }) => agent).join(", ");
  throw usageError(
    `${problem} in ${target}. Choose one of ${names}, as in: hail open ${target} --agent ${asks[0]!.agent}`,
  );
}

function checkCanOpen(agent: Agent, { thread, mode, host }: RecordedAsk): void {
  const { name, target, preset } = agent;
  const followUp = `To follow up: hail ${name} --thread ${thread} "message"`;
  if (target.kind === "live") {
    throw usageError(`${name} is a live session, and so is in a terminal already. To follow it: hail attach`);
  }
  if (target.kind === "pinned") {
    throw usageError(
      `${name} is behind a pinned key, which can start nothing but its one command. ${followUp}`,
    );
  }
  if (!keepsConversations(agent, isReadOnly(mode))) {
    throw usageError(
      `${name} keeps no conversation of its own for a thread, so there is none to open. ${followUp}`,
    );
  }
  if (agent.command !== undefined || preset.session.open.length === 0) {
    throw usageError(`hail does not know how to open a conversation of ${name} on a terminal. ${followUp}`);
  }
  if (agent.host !== host) {
    const place = host ?? "this machine";
    throw usageError(`the conversation is on ${place}, where ${name} no longer runs. ${followUp}`);
  }
}

function checkIsIdle(journal: Journal, { thread, agent }: RecordedAsk): void {
  const running = openAsksIn(journal, thread).find((ask) => ask.agent === agent);
  if (!running) return;
  const { task } = running;
  const ways = task
    ? `wait for it with hail wait ${task}, or end it with hail cancel ${task}`
    : `wait for that ask, or end it with hail stop ${thread}`;
  const problem = `${agent} is still working in thread ${thread}.`;
  throw new HailError(
    "temporary",
    `${problem} Tell it something with hail steer ${task ?? thread} "text", ${ways}.`,
  );
}

/** Gives the terminal to the agent's program until the person leaves it, and resolves to its exit code. */
export async function openConversation(request: OpenRequest, services: Services): Promise<number> {
  const journal = services.journal();
  const asked = chosenAsk(journal, request);
  const agent = await findAgent(asked.agent, PERSON, services);
  checkCanOpen(agent, asked);
  checkIsIdle(journal, asked);
  // An agent has one for each folder, model and asker, and one for the read-only modes.
  const kept = conversationsOf(journal, asked.thread, agent.name).flatMap(({ id, ask }) => {
    const last = readAsk(journal, ask);
    return last && last.host === asked.host ? { id, last } : [];
  });
  const isAlike = ({ sender, mode, folder }: RecordedAsk): boolean =>
    sender === asked.sender && folder === asked.folder && isReadOnly(mode) === isReadOnly(asked.mode);
  const found = kept.find(({ last }) => last.id === asked.id) ?? kept.find(({ last }) => isAlike(last)) ??
    kept[0];
  if (!found) {
    const next =
      `Start one, with the thread's history: hail ${agent.name} --thread ${asked.thread} "message"`;
    throw new HailError("not_found", `${agent.name} has no conversation in thread ${asked.thread}. ${next}`);
  }

  const { id, last } = found;
  const inUse = `that conversation of ${agent.name} is open in another terminal. Go on there, or close it.`;
  const release = holdOpen(journal, id);
  if (!release) throw new HailError("temporary", inUse);
  try {
    // Again, since a call may have begun before the lock was taken.
    checkIsIdle(journal, asked);
    const { options }: Choices = JSON.parse(last.choices);
    const refusal = `echo ${shellQuote(`hail: ${inUse}`)} >&2; exit ${EXIT_CODES.temporary}`;
    const runIn = (cwd?: string): Promise<number> => {
      const job = terminalJobFor(agent, id, { cwd, options }, services.config.secretVariables);
      return services.runner.runOnTerminal({ ...job, script: ifOpenInTerminal(agent, id, refusal) });
    };
    if (last.worktree === undefined) return await runIn(last.folder);
    return await (await import("./workspace/worktree_life.ts")).visitWorktree(last, runIn, services);
  } finally {
    release();
  }
}
