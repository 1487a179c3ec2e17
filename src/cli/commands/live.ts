// The commands that list and follow live sessions.

import { Wakeup } from "../../base/async.ts";
import { indented } from "../../base/text/quoting.ts";
import { utcTime } from "../../base/text/times.ts";
import { findSession, isConnected, listSessions } from "../../live/sessions.ts";
import { entryOf, LiveDraft, type TranscriptEntry } from "../../live/transcript.ts";
import { cursorBefore, EventFollower, type StoredEvent } from "../../store/events.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import { defineCommand, flag, JSON_FLAG, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import type { Terminal } from "../terminal.ts";
import { startDaemon } from "./daemon.ts";

export const sessionsCommand = defineCommand({
  synopsis: "sessions",
  brief: "List the agents that run in your terminals. Ask one as live:NAME",
  access: "read",
  needs: "daemon",
  flags: { all: flag.switch("Also those that have ended or are offline"), json: JSON_FLAG },
  async run(cli, { json, all }) {
    const { terminal } = cli;
    const journal = cli.journal();
    if (!isDaemonRunning(journal.home)) {
      await cli.interruptible((signal) => startDaemon(cli, signal));
      terminal.remark("the daemon was not running, and now is. A pi that runs connects within 10 s.");
    }
    const sessions = listSessions(journal).filter((at) => all || isConnected(at));
    const width = Math.max(0, ...sessions.map(({ name }) => name.length));
    for (const { id, name, state, isShared: shared, dir, thread, seen } of sessions) {
      const cells = [name.padEnd(width), state.padEnd(7), (shared ? "shared" : "not shared").padEnd(10), dir];
      terminal.show(json, { name, state, shared, dir, thread, id, seen: utcTime(seen) }, cells.join("  "));
    }
    if (sessions.length > 0 || json) return;
    terminal.remark(
      "no live session is connected. A pi connects by itself once hail install pi has been run.",
    );
  },
});

/** Prints entries, and the reply that is streaming, each word once. */
class TranscriptView {
  #draft = "";

  constructor(readonly terminal: Terminal, readonly asJson: boolean) {}

  showDraft(text: string): void {
    if (this.asJson || text === "" || !text.startsWith(this.#draft)) return;
    this.terminal.write(`${this.#draft ? "" : "assistant: "}${indented(text.slice(this.#draft.length))}`);
    this.#draft = text;
  }

  close(): void {
    if (this.#draft) this.terminal.write("\n");
    this.#draft = "";
  }

  showEntry({ seq, ts, role, text }: TranscriptEntry): void {
    const draft = this.#draft;
    this.#draft = "";
    if (this.asJson) return this.terminal.printJson({ seq, date: utcTime(ts), role, text });
    if (draft && role === "assistant" && text.startsWith(draft)) {
      return this.terminal.print(indented(text.slice(draft.length)));
    }
    this.terminal.print(`${draft && "\n"}${role}: ${indented(text)}`);
  }
}

/** Shows one session. Resolves to the session that has taken its name, as after /new, or else at the end. */
async function follow(
  { terminal, environment }: CliContext,
  session: LiveSession,
  events: EventFollower,
  view: TranscriptView,
  signal: AbortSignal,
): Promise<LiveSession | undefined> {
  const wakeup = new Wakeup();
  const draft = new LiveDraft(environment, session.id, wakeup.ring);
  const look = (batch: StoredEvent[]): { next?: LiveSession } | undefined => {
    const current = listSessions(events.journal).find(({ name }) => name === session.name) ?? session;
    const isOver = current.state === "ended" || !current.isShared;
    // A session's last events may have come since the batch was read.
    const last = isOver || current.id !== session.id ? events.read() : [];
    for (const event of [...batch, ...last]) view.showEntry(entryOf(event));
    if (terminal.isOutputClosed) return {};
    if (isOver) {
      view.close();
      terminal.remark(`${current.name} ${current.isShared ? "has ended" : "is no longer shared"}.`);
      return {};
    }
    if (current.id !== session.id) return { next: current };
    view.showDraft(draft.after(events.cursor));
  };
  return (await events.follow(look, signal, wakeup).finally(() => draft.close()))?.next;
}

export const attachCommand = defineCommand({
  synopsis: "attach <session>",
  brief: "Follow a live session until it ends",
  access: "read",
  needs: "daemon",
  flags: { limit: flag.limit("How many earlier entries to show (20)"), json: JSON_FLAG },
  words: oneWord("session", "A name from hail sessions"),
  async run(cli, { json = false, limit = 20 }, name) {
    const journal = cli.journal();
    const first = findSession(journal, name);
    const view = new TranscriptView(cli.terminal, json);
    await cli.interruptible(async (signal) => {
      const source = { session: first.id };
      const events = new EventFollower(journal, source, cursorBefore(journal, source, limit));
      for (const event of events.read()) view.showEntry(entryOf(event));
      if (first.state !== "ended") await startDaemon(cli, signal);
      for (let next = await follow(cli, first, events, view, signal); next;) {
        next = await follow(cli, next, new EventFollower(journal, { session: next.id }), view, signal);
      }
      view.close();
      signal.throwIfAborted();
    });
  },
});
