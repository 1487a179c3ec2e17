// Which of the daemon's threads are live sessions: those that a terminal shows, has at work, or has left at work. Codex
// keeps a thread loaded for a minute after its terminal has left it, and for as long as anybody is subscribed.

import { CodexError } from "../../../agents/readers/codex_rpc.ts";
import { greet } from "../../../agents/readers/codex_thread.ts";
import { pause } from "../../../base/async.ts";
import { messageOf } from "../../../base/errors.ts";
import { countAt, type JsonObject, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import { processExists } from "../../../runner/processes.ts";
import type { DriverContext, SessionOrigin } from "../../driver.ts";
import { freeName } from "../../names.ts";
import { CodexConnection } from "./connection.ts";
import { timeOfId } from "./history.ts";
import { isWorking, type LoadedThread, statusOf } from "./loaded_thread.ts";
import { CodexSession, foundSession, type SessionPlace } from "./session.ts";
import { type CodexTerminal, findTerminals, isRunning } from "./terminals.ts";

const LOOK_MS = 1000;

/** What shows that a terminal may have turned to a thread. `loaded` is only that the daemon has it. */
type Sign = "loaded" | "resumed" | "used";

/** With the port, a later process that gets the same id does not inherit the choice to share. */
function instanceOf({ pid, ports }: CodexTerminal): string {
  return `${pid}:${ports[0]}`;
}

function originIn({ pid, tmuxSession }: CodexTerminal, instance: string): SessionOrigin {
  const tmux = tmuxSession === undefined ? undefined : { session: tmuxSession };
  return { instance, pid, tmux };
}

/** One connection to Codex's daemon, and the sessions that it gives. */
export class CodexThreads {
  readonly #connection: CodexConnection;
  /** What concerns a thread waits here until it has been read, and so stays in order. */
  readonly #threads = new Map<string, Promise<LoadedThread | undefined>>();
  readonly #sessions = new Set<CodexSession>();
  #joining: Promise<unknown> = Promise.resolve();
  #mustSearch = true;

  constructor(socket: string, readonly context: DriverContext) {
    this.#connection = new CodexConnection(
      socket,
      (method, params) => this.#take(method, params).catch(this.#warn),
      (method, params, signal) =>
        this.#answer(method, params, signal).catch(this.#warn).then((result) => result ?? null),
    );
  }

  readonly #warn = (error: unknown): undefined => {
    if (!this.#connection.closed.aborted) this.context.warn(messageOf(error));
  };

  /** Resolves once the daemon has gone, or `signal` aborts. `onSearched` is called once all that can come back has. */
  async follow(signal: AbortSignal, onSearched: () => void): Promise<void> {
    const connection = this.#connection;
    const close = (): void => connection.close();
    signal.addEventListener("abort", close);
    try {
      if (signal.aborted) return;
      await connection.open();
      await greet(connection);
      for (; !connection.closed.aborted; await pause(LOOK_MS, connection.closed)) {
        if (this.#mustSearch) await this.#search().then(onSearched);
        await this.#lookAtTerminals();
      }
    } finally {
      signal.removeEventListener("abort", close);
      close();
      for (const session of this.#sessions) {
        const { terminal } = session.place;
        session.leave(terminal && processExists(terminal.pid) ? "offline" : "ended");
      }
    }
  }

  async #lookAtTerminals(): Promise<void> {
    for (const session of this.#sessions) {
      const { terminal } = session.place;
      if (!terminal || !await isRunning(terminal)) session.goOnWithoutTerminal();
    }
  }

  /** Gives each terminal that has no session the thread that it has used last. Then offline sessions come back without one. */
  async #search(): Promise<void> {
    this.#mustSearch = false;
    const ids = listAt(await this.#connection.request("thread/loaded/list", {}), "data").filter((id) =>
      typeof id === "string"
    );
    const threads = (await Promise.all(ids.map((id) => this.#thread(id)))).flatMap((thread) => thread ?? []);
    let terminals: Promise<CodexTerminal[]> | undefined;
    for (const thread of threads.sort((a, b) => b.usedAt - a.usedAt)) {
      this.#consider(thread, "loaded", () => terminals ??= findTerminals(this.context.environment));
    }
    await this.#joining;
    const offline = this.context.host.offlineOf("codex");
    for (const thread of threads) {
      const origin = offline.get(thread.id);
      if (origin && this.#lacksTerminal(thread) && !this.#sessionOf(thread)) {
        this.#open(thread, { origin, isExtra: false, isNew: false });
      }
    }
  }

  #lacksTerminal(thread: LoadedThread): boolean {
    const isOpen = !this.#connection.closed.aborted;
    return isOpen && thread.isConversation && !this.#sessionOf(thread)?.place.terminal;
  }

  #sessionOf(thread: LoadedThread): CodexSession | undefined {
    return this.#sessions.values().find((session) => session.thread === (thread.root ?? thread));
  }

  #mainSessionOf(pid: number): CodexSession | undefined {
    return this.#sessions.values().find(({ place }) => place.terminal?.pid === pid && !place.isExtra);
  }

  #thread(id: string): Promise<LoadedThread | undefined> {
    if (!this.#threads.has(id)) {
      this.#threads.set(
        id,
        this.#read(id).catch(() => void this.#threads.delete(id)),
      );
    }
    return this.#threads.get(id)!;
  }

  async #read(id: string): Promise<LoadedThread | undefined> {
    const thread = valueAt(await this.#connection.request("thread/read", { threadId: id }), "thread");
    const parentId = stringAt(thread, "parentThreadId");
    const parent = parentId === undefined ? undefined : await this.#thread(parentId);
    // A thread that has had no turn claims to have been updated just now.
    const updatedAt = stringAt(thread, "preview") ? (countAt(thread, "updatedAt") ?? 0) * 1000 : 0;
    const loaded: LoadedThread = {
      id,
      root: parent?.root ?? parent,
      subagents: new Set(),
      // Titles and side conversations are ephemeral.
      isConversation: parentId === undefined && valueAt(thread, "ephemeral") !== true,
      dir: stringAt(thread, "cwd") ?? "",
      title: stringAt(thread, "name"),
      status: statusOf(valueAt(thread, "status")),
      isEmpty: !stringAt(thread, "preview") && !stringAt(thread, "forkedFromId"),
      usedAt: Math.max(timeOfId(id) ?? 0, updatedAt),
    };
    loaded.root?.subagents.add(loaded);
    return loaded;
  }

  async #take(method: string, params: unknown): Promise<void> {
    const id = method === "thread/started" ? stringAt(params, "thread", "id") : stringAt(params, "threadId");
    if (id === undefined) return;
    const isStatus = method === "thread/status/changed";
    const isKnown = this.#threads.has(id);
    if (isStatus && valueAt(params, "status", "type") === "notLoaded") return await this.#forget(id);
    if (!isKnown && !isStatus && method !== "thread/started") return;
    const thread = await this.#thread(id);
    if (!thread) return;
    const wasWorking = isWorking(thread.status);
    if (isStatus) thread.status = statusOf(valueAt(params, "status"));
    if (method === "thread/name/updated") thread.title = stringAt(params, "threadName");
    const session = this.#sessionOf(thread);
    session?.take(thread, method, params);
    // Codex subscribes all its clients to each new subagent.
    if (/^(?:turn|item)\/started$/.test(method) && !session?.isFollowed) {
      return void await this.#connection.request("thread/unsubscribe", { threadId: id });
    }
    // All clients are told of a thread's goal whenever one of them resumes it.
    const isResumed = method.startsWith("thread/goal/") && !stringAt(params, "turnId");
    const isUsed = !isKnown || method === "thread/started" || (!wasWorking && isWorking(thread.status));
    if (isResumed || isUsed) this.#consider(thread, isResumed ? "resumed" : "used");
    if (isWorking(thread.status)) thread.isEmpty = false;
  }

  async #forget(id: string): Promise<void> {
    const known = this.#threads.get(id);
    this.#threads.delete(id);
    const thread = await known;
    if (!thread) return;
    thread.isConversation = false;
    thread.root?.subagents.delete(thread);
    if (thread.root) this.#sessionOf(thread)?.showStatus();
    else this.#sessionOf(thread)?.leave("ended");
  }

  async #answer(method: string, params: unknown, signal: AbortSignal): Promise<JsonObject | undefined> {
    const id = stringAt(params, "threadId");
    const thread = id === undefined ? undefined : await this.#thread(id);
    return thread && await this.#sessionOf(thread)?.answer(method, params, signal);
  }

  #consider(
    thread: LoadedThread,
    sign: Sign,
    terminals = () => findTerminals(this.context.environment),
  ): void {
    const isCandidate = (): boolean => this.#lacksTerminal(thread);
    if (sign !== "resumed" && !isCandidate()) return;
    // Noted now, since a short turn may be over by the time that the terminal is known.
    const atWork = new Set(this.#sessions.values().filter(({ isWorking }) => isWorking));
    const isNew = thread.isEmpty && sign !== "resumed";
    this.#joining = this.#joining.then(async () => {
      // The person may have come back, or begun anew, since the last look.
      if (sign !== "loaded") await this.#lookAtTerminals();
      const terminal = isCandidate() && await this.#terminalOf(thread, sign, terminals);
      if (terminal && isCandidate()) this.#join(thread, sign, { terminal, isNew }, atWork);
    }).catch(this.#warn);
  }

  /** A thread of another kind of client, such as an editor, has none. */
  async #terminalOf(
    { id, dir }: LoadedThread,
    sign: Sign,
    findAll: () => Promise<CodexTerminal[]>,
  ): Promise<CodexTerminal | undefined> {
    const query = { threadId: id, serverName: "codex_tui", detail: "toolsAndAuthOnly" };
    const servers = await this.#connection.request("mcpServerStatus/list", query).catch((error) => {
      if (!(error instanceof CodexError)) throw error;
    });
    const port = Number(URL.parse(stringAt(listAt(servers, "data")[0], "httpOrigin") ?? "")?.port);
    if (!port) return undefined;
    const terminals = (await findAll()).filter(({ isOffDaemon }) => !isOffDaemon);
    const opener = terminals.find(({ ports }) => ports.includes(port));
    if (opener) return { ...opener, ports: [port] };
    // A thread that is resumed in mid-turn, or while hail is subscribed, goes on naming the terminal that has gone.
    const free = terminals.filter(({ pid }) => !this.#mainSessionOf(pid));
    const inFolder = sign === "resumed" ? free.filter((terminal) => terminal.dir === dir) : [];
    const last = this.context.host.instanceOf(id);
    return free.find((terminal) => terminal.words.includes(id) || instanceOf(terminal) === last) ??
      (inFolder.length === 1 ? inFolder[0] : undefined);
  }

  /** A thread takes over its terminal's session, unless that is at work: its model may be what has opened this one. */
  #join(
    thread: LoadedThread,
    sign: Sign,
    { terminal, isNew }: Required<Pick<SessionPlace, "terminal" | "isNew">>,
    atWork: Set<CodexSession>,
  ): void {
    const main = this.#mainSessionOf(terminal.pid);
    const wasExtra = sign === "loaded" && this.context.host.instanceOf(thread.id) === thread.id;
    if (main && sign === "loaded" && !wasExtra && !isWorking(thread.status)) return;
    const isExtra = wasExtra || (main !== undefined && (sign === "loaded" || atWork.has(main)));
    if (!isExtra) main?.leave("ended");
    if (sign !== "loaded") thread.usedAt = this.context.environment.clock.now() * 1000;
    const origin = originIn(terminal, isExtra ? thread.id : instanceOf(terminal));
    const place = { terminal, origin, isExtra, isNew };
    const before = this.#sessionOf(thread);
    // A new terminal gets its name from a session that has no terminal, which then joins again under another.
    const wanted = main ? undefined : freeName(foundSession(thread, place), new Set());
    const namesake = this.#sessions.values().find((at) =>
      at !== before && !at.place.terminal && at.name === wanted
    );
    before?.leave("offline");
    namesake?.leave("offline");
    this.#open(thread, { ...place, origin: { ...origin, takesNameOf: namesake?.thread.id } }, before);
    if (namesake) this.#open(namesake.thread, namesake.place, namesake);
  }

  #open(thread: LoadedThread, place: SessionPlace, before?: CodexSession): void {
    const onLeft = (how: "ended" | "offline"): void => {
      this.#sessions.delete(session);
      this.#mustSearch ||= how === "offline";
    };
    const session = new CodexSession(thread, place, this.#connection, this.context, onLeft, before);
    this.#sessions.add(session);
  }
}
