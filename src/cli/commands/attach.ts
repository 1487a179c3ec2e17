import { Wakeup } from "../../base/async.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { indented } from "../../base/text/quoting.ts";
import { utcTime } from "../../base/text/times.ts";
import { connectToDaemon, reachDaemon } from "../../ipc/client.ts";
import type { Connection } from "../../ipc/connection.ts";
import { findSession } from "../../live/live_agent.ts";
import {
  entriesAfter,
  type Entry,
  latestEntries,
  listSessions,
  type LiveSession,
} from "../../live/records.ts";
import type { ListingFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";
import type { Terminal } from "../terminal.ts";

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

export async function run(
  session: Session,
  { json = false, limit = 20 }: ListingFlags,
  name: string,
): Promise<void> {
  const { terminal, environment, runner } = session;
  const journal = session.journal();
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
  await session.interruptible(async (signal) => {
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
      if (connection?.isClosed !== false) connection = await connect(connectToDaemon(environment, onMessage));
    }
    view.close();
    connection?.close();
    signal.throwIfAborted();
  });
}
