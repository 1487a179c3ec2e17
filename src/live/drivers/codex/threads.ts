// Which of the daemon's threads are live sessions: those that a terminal shows, has at work, or has left at work. Codex
// keeps a thread loaded for a minute after its terminal has left it, and for as long as anybody is subscribed.

import { CodexError } from "../../../agents/readers/codex_rpc.ts";
import { greet } from "../../../agents/readers/codex_thread.ts";
import { pause } from "../../../base/async.ts";
import { messageOf } from "../../../base/errors.ts";
import { countAt, type JsonObject, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import { processExists } from "../../../runner/processes.ts";
import type { DriverContext, SessionOrigin, SessionReports } from "../../driver.ts";
import { freeName } from "../../names.ts";
import { joinStandIn } from "../../stand_in.ts";
import { CodexConnection } from "./connection.ts";
import { timeOfId } from "./history.ts";
import { isWorking, type LoadedThread, statusOf } from "./loaded_thread.ts";
import { CodexSession, foundSession, type SessionPlace } from "./session.ts";
import { rolesOf, wasExtra } from "./shown_thread.ts";
import { type CodexTerminal, findTerminals, isRunning } from "./terminals.ts";

const LOOK_MS = 1000;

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
  /** For the terminals whose thread is not known, by process id. */
  readonly #standIns = new Map<number, { terminal: CodexTerminal; reports: SessionReports }>();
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
      for (const pid of this.#standIns.keys()) this.#endStandIn(pid);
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
    for (const [pid, { terminal }] of this.#standIns) if (!await isRunning(terminal)) this.#endStandIn(pid);
  }

  /** Gives each terminal its sessions. Then offline sessions come back without one. */
  async #search(): Promise<void> {
    this.#mustSearch = false;
    const ids = listAt(await this.#connection.request("thread/loaded/list", {}), "data").filter((id) =>
      typeof id === "string"
    );
    const threads = (await Promise.all(ids.map((id) => this.#thread(id)))).flatMap((thread) => thread ?? []);
    await (this.#joining = this.#joining.then(() => this.#place(threads)).catch(this.#warn));
    const offline = this.context.host.offlineOf("codex");
    for (const thread of threads) {
      const origin = offline.get(thread.id);
      if (origin && this.#lacksTerminal(thread) && !this.#sessionOf(thread)) {
        this.#open(thread, { origin, isExtra: false, isNew: false });
      }
    }
  }

  async #place(threads: readonly LoadedThread[]): Promise<void> {
    let all: Promise<CodexTerminal[]> | undefined;
    const findAll = () => all ??= findTerminals(this.context.environment);
    const terminals = new Map<LoadedThread, CodexTerminal>();
    for (const thread of threads.filter(({ isConversation }) => isConversation)) {
      const terminal = this.#sessionOf(thread)?.place.terminal ?? await this.#terminalOf(thread, findAll);
      if (terminal) terminals.set(thread, terminal);
    }
    if (this.#connection.closed.aborted) return;
    const loaded = terminals.keys().filter(({ isConversation }) => isConversation);
    for (const own of Map.groupBy(loaded, (thread) => terminals.get(thread)!.pid).values()) {
      this.#placeIn(terminals.get(own[0]!)!, own);
    }
  }

  #placeIn(terminal: CodexTerminal, threads: readonly LoadedThread[]): void {
    const { context } = this;
    const instance = instanceOf(terminal);
    const hasMain = this.#mainSessionOf(terminal.pid) !== undefined;
    const { main, extras } = hasMain
      ? { extras: threads.filter((thread) => isWorking(thread.status) || wasExtra(thread, context)) }
      : rolesOf(threads, instance, context);
    // A second session takes the terminal's name only between turns.
    const before = main && this.#sessionOf(main);
    if (main && !(before?.place.isExtra && before.isWorking)) {
      this.#join(main, { terminal, isNew: main.isEmpty, isExtra: false });
    } else if (!hasMain && !this.#standIns.has(terminal.pid)) {
      const found = { ...originIn(terminal, instance), program: "codex", dir: threads[0]!.dir };
      const reports = joinStandIn(context.host, found, () => this.#standIns.delete(terminal.pid));
      this.#standIns.set(terminal.pid, { terminal, reports });
    }
    for (const thread of extras.filter((thread) => this.#lacksTerminal(thread))) {
      this.#join(thread, { terminal, isNew: thread.isEmpty, isExtra: true });
    }
  }

  #endStandIn(pid: number): void {
    this.#standIns.get(pid)?.reports.leave("ended");
    this.#standIns.delete(pid);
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
    this.#mustSearch ||= isStatus && this.#standIns.size > 0;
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
    if (isResumed || isUsed) this.#consider(thread, isResumed);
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

  /** A thread takes over its terminal's session, unless that is at work: its model may be what has opened this one. */
  #consider(thread: LoadedThread, isResumed: boolean): void {
    const isCandidate = (): boolean => this.#lacksTerminal(thread);
    if (!isResumed && !isCandidate()) return;
    // Noted now, since a short turn may be over by the time that the terminal is known.
    const atWork = new Set(this.#sessions.values().filter(({ isWorking }) => isWorking));
    const isNew = thread.isEmpty && !isResumed;
    this.#joining = this.#joining.then(async () => {
      // The person may have come back, or begun anew, since the last look.
      await this.#lookAtTerminals();
      const findAll = () => findTerminals(this.context.environment);
      const terminal = isCandidate() && await this.#terminalOf(thread, findAll, isResumed);
      if (!terminal || !isCandidate()) return;
      const main = this.#mainSessionOf(terminal.pid);
      this.#join(thread, { terminal, isNew, isExtra: main !== undefined && atWork.has(main) });
    }).catch(this.#warn);
  }

  /** A thread of another kind of client, such as an editor, has none. */
  async #terminalOf(
    { id, dir }: LoadedThread,
    findAll: () => Promise<CodexTerminal[]>,
    isResumed = false,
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
    const inFolder = isResumed ? free.filter((terminal) => terminal.dir === dir) : [];
    const last = this.context.host.instanceOf(id);
    return free.find((terminal) => terminal.words.includes(id) || instanceOf(terminal) === last) ??
      (inFolder.length === 1 ? inFolder[0] : undefined);
  }

  #join(thread: LoadedThread, { terminal, isNew, isExtra }: Required<Omit<SessionPlace, "origin">>): void {
    const main = this.#mainSessionOf(terminal.pid);
    if (!isExtra) {
      main?.leave("ended");
      this.#endStandIn(terminal.pid);
    }
    const origin = originIn(terminal, isExtra ? thread.id : instanceOf(terminal));
    const place = { terminal, origin, isExtra, isNew };
    const before = this.#sessionOf(thread);
    // A new terminal gets its name from a session that has no terminal, which then joins again under another.
    const wanted = main || isExtra ? undefined : freeName(foundSession(thread, place), new Set());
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
