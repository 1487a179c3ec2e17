import { callTree } from "../../calls/call_tree.ts";
import { addNote, latestThreads, resumeThread, stopThread, threadMessages } from "../../calls/threads.ts";
import { HailError } from "../../errors.ts";
import { counted } from "../../text/counted.ts";
import { localTime, utcTime } from "../../text/times.ts";
import type { ListingFlags, NoFlags, ThreadFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import { messageFrom } from "../message_input.ts";
import { fullLines, messageJson } from "../message_lines.ts";
import type { Session } from "../session.ts";
import { markdownText, treeText } from "../thread_views.ts";

export function list({ journal, terminal }: Session, { limit = 10, json }: ListingFlags): void {
  const threads = latestThreads(journal(), limit);
  // In JSON, every list is oldest first.
  for (const { thread, started, last, messages, stopped } of json ? threads.toReversed() : threads) {
    terminal.print(
      json
        ? jsonLine({
          thread,
          started: utcTime(started),
          last: utcTime(last),
          messages,
          stopped: stopped !== 0,
        })
        : `${thread.padEnd(12)} ${localTime(last)}  ${counted(messages, "message")}${
          stopped ? "  STOPPED" : ""
        }`,
    );
  }
  if (threads.length === 0 && !json) terminal.remark("no threads yet.");
}

export function show(
  { journal, terminal }: Session,
  { json, tree, markdown }: ThreadFlags,
  id: string,
): void {
  if ([json, tree, markdown].filter(Boolean).length > 1) {
    throw new HailError("usage", "give only one of --json, --tree and --markdown.");
  }
  if (tree) return terminal.print(treeText(callTree(journal(), id)));
  const messages = threadMessages(journal(), id);
  if (markdown) return terminal.print(markdownText(id, messages));
  for (const message of messages) terminal.print(json ? messageJson(message) : fullLines(message));
}

export async function note(
  { journal, terminal, caller }: Session,
  _: NoFlags,
  ...[id = "", ...words]: string[]
): Promise<void> {
  addNote(journal(), id, await messageFrom(words, terminal), caller);
  terminal.print(`Noted. Agents see it on their next call in thread ${id}.`);
}

export async function stop(session: Session, _: NoFlags, id: string): Promise<void> {
  const { journal, terminal, caller } = session;
  const { inFlight, stillRunning } = await session.interruptible((signal) =>
    stopThread(journal(), id, { name: caller, via: "cli" }, signal)
  );
  const ended = inFlight > stillRunning ? `, and ended ${counted(inFlight - stillRunning, "call")}` : "";
  terminal.print(`Stopped thread ${id}${ended}. To allow calls again: hail resume ${id}`);
  if (stillRunning > 0) {
    session.warn(`${counted(stillRunning, "call")} did not end yet. See: hail thread ${id} --tree`);
  }
}

export function resume({ journal, terminal, caller }: Session, _: NoFlags, id: string): void {
  resumeThread(journal(), id, caller);
  terminal.print(`Resumed thread ${id}.`);
}
