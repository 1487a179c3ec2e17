import { HailError } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import { utcTime } from "../../base/text/times.ts";
import { callTree } from "../../calls/call_tree.ts";
import { threadOverview } from "../../calls/overview.ts";
import {
  addNote,
  latestThreads,
  resumeThread,
  starterOf,
  stopThread,
  threadMessages,
} from "../../calls/threads.ts";
import { resolveId } from "../../store/ids.ts";
import type { ListingFlags, NoFlags, ThreadFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import { listedTime, overviewCells, overviewJson, printListing } from "../listing.ts";
import { messageFrom } from "../message_input.ts";
import { fullLines, messageJson } from "../message_lines.ts";
import type { Session } from "../session.ts";
import { markdownText, treeText } from "../thread_views.ts";

export async function list(session: Session, { limit = 10, json }: ListingFlags): Promise<void> {
  const { journal, terminal, caller } = session;
  const threads = latestThreads(journal(), limit)
    .map((summary) => ({ ...summary, ...threadOverview(journal(), summary.thread, caller) }));
  if (json) {
    // In JSON, every list is oldest first.
    for (const row of threads.toReversed()) {
      const { thread, started, last, messages, stopped, agent, agents } = row;
      terminal.print(jsonLine({
        thread,
        started: utcTime(started),
        last: utcTime(last),
        messages,
        stopped: stopped !== 0,
        agent,
        agents,
        ...overviewJson(row),
      }));
    }
    return;
  }
  if (threads.length === 0) return terminal.remark("no threads yet.");
  await printListing(
    session,
    threads.map((row) => ({
      id: row.thread,
      title: row.title,
      facts: [
        listedTime(row.last),
        row.agents.length > 2 ? `${row.agents[0]} +${row.agents.length - 1}` : row.agents.join(","),
        ...overviewCells(row, session),
        counted(row.messages, "message"),
        row.stopped ? "STOPPED" : "",
      ],
    })),
  );
}

export function show(
  { journal, terminal }: Session,
  { json, tree, markdown }: ThreadFlags,
  given: string,
): void {
  if ([json, tree, markdown].filter(Boolean).length > 1) {
    throw new HailError("usage", "give only one of --json, --tree and --markdown.");
  }
  const id = resolveId(journal(), "thread", given);
  if (tree) return terminal.print(treeText(callTree(journal(), id)));
  const messages = threadMessages(journal(), id);
  if (markdown) return terminal.print(markdownText(id, messages));
  for (const message of messages) terminal.print(json ? messageJson(message) : fullLines(message));
}

export async function note(
  { journal, terminal, caller }: Session,
  _: NoFlags,
  ...[given = "", ...words]: string[]
): Promise<void> {
  const id = resolveId(journal(), "thread", given);
  addNote(journal(), id, await messageFrom(words, terminal), caller);
  terminal.print(`Noted. Agents see it on their next call in thread ${id}.`);
}

export async function stop(session: Session, _: NoFlags, given: string): Promise<void> {
  const { journal, terminal, caller } = session;
  const id = resolveId(journal(), "thread", given);
  await session.checkMayEnd(starterOf(journal(), id), `thread ${id}`);
  const { inFlight, stillRunning } = await session.interruptible((signal) =>
    stopThread(journal(), id, { name: caller, via: "cli" }, signal)
  );
  const ended = inFlight > stillRunning ? `, and ended ${counted(inFlight - stillRunning, "call")}` : "";
  terminal.print(`Stopped thread ${id}${ended}. To allow calls again: hail resume ${id}`);
  if (stillRunning > 0) {
    session.warn(`${counted(stillRunning, "call")} did not end yet. See: hail thread ${id} --tree`);
  }
}

export async function resume(session: Session, _: NoFlags, given: string): Promise<void> {
  const { journal, terminal, caller } = session;
  const id = resolveId(journal(), "thread", given);
  await session.checkMayEnd(starterOf(journal(), id), `thread ${id}`);
  resumeThread(journal(), id, caller);
  terminal.print(`Resumed thread ${id}.`);
}
