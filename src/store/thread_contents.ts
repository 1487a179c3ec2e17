// What a face shows of one thread or task. Each query reads only that one's rows, whatever the journal's size.

import type { OutcomeName } from "../base/outcome.ts";
import { titleOf } from "../base/text/plain_text.ts";
import { PERSON } from "../config/names.ts";
import { lastAsk } from "./asks.ts";
import { type CallOutcome, type CallState, outcomeName } from "./calls.ts";
import { unknownId } from "./ids.ts";
import type { Journal } from "./journal.ts";
import type { Message } from "./messages.ts";
import type { Task } from "./tasks.ts";

export interface RunningCall {
  /** The id of the message that it answers. */
  readonly ask: number;
  readonly recipient: string;
  readonly ts: number;
  readonly task?: string;
  readonly isQueued: boolean;
}

/** Oldest first. */
export function runningCalls(journal: Journal, thread: string): RunningCall[] {
  const sql = `SELECT ask, recipient, ts, task, state = 'queued' AS isQueued
    FROM calls INDEXED BY open_calls CROSS JOIN messages ON id = ask WHERE state != 'ended' AND thread = ? ORDER BY ask`;
  return journal.all(sql, thread);
}

type Opening = Pick<Message, "sender" | "recipient" | "text">;

/** The start of the thread's first message. */
export function openingOf(journal: Journal, thread: string): Opening | undefined {
  const sql = `SELECT sender, recipient, substr(text, 1, 2000) AS text FROM messages
    WHERE thread = ? ORDER BY id LIMIT 1`;
  return journal.get(sql, thread);
}

/** The heading of an approval or a permission prompt, and the first lines that it quotes. */
const APPROVAL = /^Let \S+ (?:execute this|use (.+))\?\n(?:(?!> ).*\n)*((?:> .*\n?)+)/;

/** The first line of the thread. All approvals have the same, so theirs is what is to be approved. */
export function threadTitle(opening: Opening | undefined): string {
  const [, tool, quoted] = opening?.recipient === PERSON && APPROVAL.exec(opening.text) || [];
  if (quoted === undefined) return titleOf(opening?.text ?? "");
  const text = quoted.replace(/^> /gm, "");
  return titleOf(tool ? `${tool}: ${text.replace(/\s+/g, " ")}` : text);
}

export function messageIdsAfter(journal: Journal, thread: string, after: number): number[] {
  // As one value, since making an object of each row would take longer than finding it.
  const sql = "SELECT json_group_array(id ORDER BY id) AS idsJson FROM messages WHERE thread = ? AND id > ?";
  return journal.value(sql, thread, after)!;
}

/** The outcome of the call that the message ends, if it ends one. */
export function outcomeEndedBy(journal: Journal, message: number): OutcomeName | undefined {
  const outcome = journal.value<CallOutcome>("SELECT outcome FROM calls WHERE end_message = ?", message);
  return outcome && outcomeName(outcome);
}

/** Undefined once it has been pruned. */
export function readMessage(journal: Journal, id: number): Message | undefined {
  return journal.get("SELECT * FROM messages WHERE id = ?", id);
}

/** Oldest first. Throws `not_found` for a thread without messages. */
export function threadMessages(journal: Journal, thread: string): Message[] {
  const messages = journal.all<Message>("SELECT * FROM messages WHERE thread = ? ORDER BY id", thread);
  if (messages.length === 0) throw unknownId(journal, "thread", thread);
  return messages;
}

/** The one who has asked in the thread from outside any call, unless there are several. */
export function starterOf(journal: Journal, thread: string): string | undefined {
  const sql = `SELECT DISTINCT sender FROM messages WHERE thread = ?1 AND +kind = 'ask'
    AND hop = (SELECT min(hop) FROM messages WHERE thread = ?1 AND +kind = 'ask')`;
  const starters = journal.column(sql, thread);
  return starters.length === 1 ? starters[0] : undefined;
}

/** An ask, refusal or note, with the calls that its agent made while working on it. */
export interface CallNode {
  readonly message: Message;
  /** The reply or error that ended it. */
  end?: Message;
  readonly outcome?: OutcomeName;
  readonly isRunning: boolean;
  readonly children: CallNode[];
}

interface Link {
  readonly ask: number;
  readonly parent?: number;
  readonly end?: number;
  readonly state: CallState;
  readonly outcome?: CallOutcome;
}

/** Who asked whom in a thread. Where a message names no parent, names and hops stand in for it. */
export function callTree(journal: Journal, thread: string): CallNode[] {
  const sql =
    `SELECT ask, parent, end_message AS end, state, outcome FROM messages CROSS JOIN calls ON ask = id
    WHERE thread = ?`;
  const { messages, links } = journal.transaction(() => ({
    messages: threadMessages(journal, thread),
    links: journal.all<Link>(sql, thread),
  }));
  const linkOf = new Map(links.flatMap((link) => [[link.ask, link], [link.end, link]] as const));
  const nodes = new Map<number | undefined, CallNode>();
  const latestAsk = (isIt: (ask: Message) => boolean): CallNode | undefined =>
    [...nodes.values()].findLast((node) => node.message.kind === "ask" && isIt(node.message));

  const roots: CallNode[] = [];
  for (const message of messages) {
    const { id, kind, hop, sender, recipient } = message;
    const link = linkOf.get(id);
    if (kind === "reply" || kind === "error") {
      const node = link && nodes.get(link.ask);
      if (node) node.end = message;
      continue;
    }
    const parent = nodes.get(link?.parent) ??
      // What passes between an agent and the person has the hop of the ask that the agent is working on.
      latestAsk((ask) =>
        link
          ? ask.recipient === sender && ask.hop === hop - 1
          : ask.hop === hop && [sender, recipient].includes(ask.recipient)
      );
    const isRunning = link !== undefined && link.state !== "ended";
    const node = { message, isRunning, outcome: link?.outcome && outcomeName(link.outcome), children: [] };
    nodes.set(id, node);
    (parent?.children ?? roots).push(node);
  }
  return roots;
}

/** A field is absent where the journal does not know it. */
export interface Overview {
  readonly title: string;
  /** Where the latest call ran. There is no `host` for this machine. */
  readonly host?: string;
  readonly folder?: string;
  /** How long any agent was at work. Calls that overlap count once, and a wait in the queue does not count. */
  readonly seconds?: number;
  /** US dollars, for the person alone. */
  readonly cost?: number;
}

export interface ThreadOverview extends Overview {
  /** Whom the thread's opener asked last. */
  readonly agent?: string;
  /** All that took part, with that one first. */
  readonly agents: readonly string[];
}

const CALLS_OF = {
  thread: "messages AS asks CROSS JOIN calls ON ask = asks.id WHERE asks.thread = ?1",
  task: "calls CROSS JOIN messages AS asks ON ask = asks.id WHERE task = ?1",
};

function spentOn(
  journal: Journal,
  kind: keyof typeof CALLS_OF,
  id: string,
  caller: string,
): Partial<Overview> {
  const { seconds, cost } = journal.get<Overview>(
    `WITH ends AS MATERIALIZED (
       SELECT cost, seconds, iif(state = 'ended', (SELECT ts FROM messages WHERE id = end_message), ?2) AS finish,
         iif(seconds IS NULL, asks.ts + waited, NULL) AS began
       FROM ${CALLS_OF[kind]} AND has_started
     ), spans AS (
       SELECT cost, finish, coalesce(began, finish - seconds) AS start FROM ends
     ), parts AS (
       SELECT cost, finish - max(start, coalesce(max(finish) OVER earlier, 0)) AS added FROM spans
       WINDOW earlier AS (ORDER BY start ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
     )
     SELECT round(sum(added) FILTER (WHERE added > 0), 3) AS seconds, round(sum(cost), 9) AS cost FROM parts`,
    id,
    journal.clock.now(),
  )!;
  return { seconds, cost: caller === PERSON ? cost : undefined };
}

export function threadOverview(journal: Journal, thread: string, caller: string): ThreadOverview {
  const opening = openingOf(journal, thread);
  // What an agent asked of another on the way does not say what the thread is about.
  const latest = opening && lastAsk(journal, thread, { sender: opening.sender });
  const others = membersOf(journal, thread).filter((name) => name !== latest?.agent);
  const { agent, host, folder } = latest ?? {};
  const agents = agent === undefined ? others : [agent, ...others];
  const title = threadTitle(opening);
  return { title, agent, agents, host, folder, ...spentOn(journal, "thread", thread, caller) };
}

export function taskOverview(journal: Journal, { id, title }: Task, caller: string): Overview {
  const latest = journal.get<object>("SELECT host, folder FROM calls WHERE task = ? ORDER BY ask DESC", id);
  return { title, ...latest, ...spentOn(journal, "task", id, caller) };
}

/** All who took part, but for the person. */
export function membersOf(journal: Journal, thread: string): string[] {
  return journal.column("SELECT name FROM thread_members WHERE thread = ? ORDER BY name", thread);
}
