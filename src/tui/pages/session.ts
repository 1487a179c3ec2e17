import type { JsonObject } from "../../base/text/json.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { connectToDaemon } from "../../ipc/client.ts";
import type { Connection } from "../../ipc/connection.ts";
import { isDaemonRunning } from "../../ipc/lock.ts";
import {
  canBeAsked,
  entriesAfter,
  type Entry,
  entrySeqs,
  isConnected,
  lastSeq,
  listSessions,
  type LiveSession,
} from "../../live/records.ts";
import { type Paragraph, prose } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import type { Page, Stage } from "../parts.ts";
import { composer } from "../prompts/composer.ts";
import { arriving, speaker, turn, Turns, YOU } from "./conversation.ts";

const NOT_SHARED = "This session is not shared. In its terminal, type: /hail connect";

/** A daemon that was killed leaves its sessions marked as connected. */
export function currentSessions({ journal }: Stage): LiveSession[] {
  const sessions = listSessions(journal);
  if (!sessions.some(isConnected) || isDaemonRunning(journal.home)) return sessions;
  return sessions.map((session) => isConnected(session) ? { ...session, state: "offline" } : session);
}

function entryTurn({ ts, role, text, ending }: Entry, name: string): Paragraph[] {
  if (role === "user") return turn([YOU], stamp(ts), text);
  if (role === "assistant") return turn([speaker(name)], stamp(ts), text);
  const isProblem = ending === "problem";
  return turn([{ text: role, color: isProblem ? "red" : "blue" }], stamp(ts), text, { dim: !isProblem });
}

/** The reply that is streaming, which only the daemon has. */
class Draft {
  #connection?: Connection;
  #isConnecting = false;
  #isClosed = false;
  #latest: JsonObject = {};

  constructor(readonly stage: Stage, readonly session: string) {}

  /** What has been written since the entry `seq`. */
  after(seq: number): string {
    if (!this.#isConnecting && this.#connection?.isClosed !== false) this.#connect();
    const { draft, follows } = this.#latest;
    return typeof draft === "string" && follows === seq ? draft : "";
  }

  async #connect(): Promise<void> {
    this.#isConnecting = true;
    this.#connection = await connectToDaemon(this.stage.environment, (message) => {
      this.#latest = message;
      this.stage.update();
    });
    this.#isConnecting = false;
    if (this.#isClosed) this.close();
    else this.#connection?.send({ op: "live_follow", session: this.session });
  }

  close(): void {
    this.#isClosed = true;
    this.#connection?.close();
  }
}

export function sessionPage(stage: Stage, { id, name }: LiveSession): Page {
  const { journal } = stage;
  const draft = new Draft(stage, id);
  const current = (): LiveSession | undefined => currentSessions(stage).find((session) => session.id === id);
  const turns = new Turns((seq) =>
    entriesAfter(journal, id, seq - 1, 1).flatMap((entry) => entryTurn(entry, name))
  );
  const prompt = (): void => stage.ask(composer(stage, { agent: LIVE_PREFIX + name }));
  return {
    key: id,
    title: name,
    follows: true,
    open: () => "end",
    content() {
      const { state = "ended", isShared = true } = current() ?? {};
      if (!isShared) return [prose(NOT_SHARED, { dim: true })];
      const seq = lastSeq(journal, id);
      if (seq !== turns.ids.at(-1)) turns.ids = entrySeqs(journal, id);
      return turns.followedBy(
        state === "busy" ? arriving(name, "working", draft.after(seq)) : prose(`(${state})`, { dim: true }),
      );
    },
    actions() {
      const session = current();
      const isReachable = session && canBeAsked(session);
      return isReachable ? [{ keys: ["r", "i"], label: "reply", needsPage: true, run: prompt }] : [];
    },
    close: () => draft.close(),
  };
}
