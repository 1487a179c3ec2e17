// The commands that list and follow live sessions.

import { Wakeup } from "../../base/async.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { indented } from "../../base/text/quoting.ts";
import { utcTime } from "../../base/text/times.ts";
import { connectToDaemon, reachDaemon } from "../../ipc/client.ts";
import type { Connection } from "../../ipc/connection.ts";
import { isDaemonRunning } from "../../ipc/lock.ts";
import { findSession } from "../../live/live_agent.ts";
import {
  entriesAfter,
  type Entry,
  isConnected,
  latestEntries,
  listSessions,
  type LiveSession,
} from "../../live/records.ts";
import { defineCommand, JSON_FLAG, limitFlag, oneWord, switchFlag } from "../command.ts";
import { jsonLine } from "../json_line.ts";
import { startDaemon } from "../start_daemon.ts";
import type { Terminal } from "../terminal.ts";

export const sessionsCommand = defineCommand({
  synopsis: "sessions",
  brief: "List the agents that run in your terminals. Ask one as live:NAME",
  access: "read",
  needs: "daemon",
  flags: { all: switchFlag("Also those that have ended or are offline"), json: JSON_FLAG },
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
      terminal.print(
        json
          ? jsonLine({ name, state, shared, dir, thread, id, seen: utcTime(seen) })
          : `${name.padEnd(width)}  ${state.padEnd(7)}  ${
            (shared ? "shared" : "not shared").padEnd(10)
          }  ${dir}`,
      );
    }
    if (sessions.length === 0 && !json) {
      terminal.remark(
        "no live session is connected. A pi connects by itself once hail install pi has been run.",
      );
    }
  },
});

const LOOK_MS = 500;

/** Prints entries, and the reply that is streaming, each word once. */
class TranscriptView {
  seq = 0;
  #draft = "";

  constructor(readonly terminal: Terminal, readonly asJson: boolean) {}

  /** `follows` is the entry after which it is being written. */
  showDraft(text: string, follows: unknown): void {
    if (this.asJson || follows !== this.seq || text === "" || !text.startsWith(this.#draft)) return;
    this.terminal.write(`${this.#draft ? "" : "assistant: "}${indented(text.slice(this.#draft.length))}`);
    this.#draft = text;
  }

  close(): void {
    if (this.#draft) this.terminal.write("\n");
    this.#draft = "";
  }

  showEntry({ seq, ts, role, text }: Entry): void {
    const draft = this.#draft;
    [this.seq, this.#draft] = [seq, ""];
    if (this.asJson) return this.terminal.print(jsonLine({ seq, date: utcTime(ts), role, text }));
    if (draft && role === "assistant" && text.startsWith(draft)) {
      return this.terminal.print(indented(text.slice(draft.length)));
    }
    this.terminal.print(`${draft && "\n"}${role}: ${indented(text)}`);
  }
}

export const attachCommand = defineCommand({
  synopsis: "attach <session>",
  brief: "Follow a live session until it ends",
  access: "read",
  needs: "daemon",
  flags: { limit: limitFlag("How many earlier entries to show (20)"), json: JSON_FLAG },
  words: oneWord("session", "A name from hail sessions"),
  async run(cli, { json = false, limit = 20 }, name) {
    const { terminal, environment, runner } = cli;
    const journal = cli.journal();
    let followed: LiveSession = findSession(journal, name);
    const view = new TranscriptView(terminal, json);
    latestEntries(journal, followed.id, limit).forEach((entry) => view.showEntry(entry));

    const bell = new Wakeup();
    let latest: JsonObject = {};
    const onMessage = (message: JsonObject): void => {
      latest = message;
      bell.ring();
    };
    const connect = async (reaching: Promise<Connection | undefined>): Promise<Connection | undefined> => {
      const connection = await reaching;
      connection?.send({ op: "live_follow", session: followed.id });
      return connection;
    };
    await cli.interruptible(async (signal) => {
      let connection = followed.state === "ended"
        ? undefined
        : await connect(reachDaemon(environment, runner, onMessage, signal));
      for (; !signal.aborted && !terminal.isOutputClosed; await bell.wait(LOOK_MS, signal)) {
        const current = listSessions(journal).find(({ name }) => name === followed.name) ?? followed;
        entriesAfter(journal, followed.id, view.seq, -1).forEach((entry) => view.showEntry(entry));
        if (typeof latest.draft === "string") view.showDraft(latest.draft, latest.follows);
        if (current.state === "ended" || !current.isShared) {
          view.close();
          terminal.remark(`${current.name} ${current.isShared ? "has ended" : "is no longer shared"}.`);
          break;
        }
        // /new gives the name to another session.
        if (current.id !== followed.id) {
          connection?.close();
          view.seq = 0;
        }
        followed = current;
        if (connection?.isClosed !== false) {
          connection = await connect(connectToDaemon(environment, onMessage));
        }
      }
      view.close();
      connection?.close();
      signal.throwIfAborted();
    });
  },
});
