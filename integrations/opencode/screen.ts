import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import { Dialogs } from "./dialogs.ts";
import { type OpenCode, rootOf } from "./opencode.ts";
import { Session } from "./session.ts";
import { ToolRuns } from "./tool_runs.ts";

const KEPT_SESSIONS = 16;

/** Knows which conversation the terminal shows, and follows the others too, since they go on working. */
export class Screen {
  readonly #api: OpenCode;
  /** The least recently used first. */
  readonly #sessions = new Set<Session>();
  readonly #dialogs: Dialogs;
  readonly #toolRuns = new ToolRuns();
  /** The conversations that are busy, subagents' too. */
  readonly #busy = new Set<string>();
  #shown?: Session;
  /** While the screen is empty, the conversations that this OpenCode has made since. The list has other terminals' too. */
  #madeSinceEmpty?: Set<unknown>;

  constructor(api: OpenCode) {
    this.#api = api;
    this.#dialogs = new Dialogs(api);
  }

  /** Undefined while OpenCode is still looking for the conversation to continue. */
  current(): Session | undefined {
    const { name, params } = this.#api.route.current;
    if (name === "home") return this.#showEmpty();
    const id = name === "session" ? rootOf(this.#api, stringOf(params?.sessionID)) : undefined;
    if (id === undefined) return this.#shown;
    const session = this.#sessionOf(id);
    if (!session.hasBeenShown) this.#introduce(session);
    this.#madeSinceEmpty = undefined;
    return this.#shown = session;
  }

  take(type: string, event: Fields): void {
    if (type === "session.created") return void this.#madeSinceEmpty?.add(fieldsOf(event.info).id);
    const id = stringOf(event.sessionID ?? fieldsOf(event.part ?? event.info).sessionID);
    if (id === undefined) return;
    if (type.endsWith(".asked")) return this.#dialogs.noteAsker(id);
    if (type === "session.status") this.#busy[fieldsOf(event.status).type === "idle" ? "delete" : "add"](id);
    this.#toolRuns.take(id, event);
    const session = this.#sessionOf(id);
    // That it is a subagent's shows only after its first events.
    if (session.info?.parentID) return void this.#sessions.delete(session);
    session.conversation.take(type, event);
    session.advance();
  }

  /** To be called from time to time. */
  advance(): void {
    for (const session of this.#sessions) session.advance();
  }

  /** Of those that have been shown. */
  atWork(): Session[] {
    return [...this.#sessions].filter((session) => session.hasBeenShown && this.#isAtWork(session));
  }

  #isAtWork(session: Session): boolean {
    return session.prompts.isAtWork || [...this.#busy].some(session.owns);
  }

  /** Those of all conversations. Each says whether it is this session's. */
  toolRunsFor(session: Session): Fields[] {
    return this.#toolRuns.list(session.owns);
  }

  #showEmpty(): Session {
    if (this.#shown && this.#madeSinceEmpty) return this.#shown;
    this.#madeSinceEmpty = new Set();
    this.#shown = new Session(this.#api, this.#dialogs);
    this.#shown.hasBeenShown = true;
    this.#sessions.add(this.#shown);
    return this.#shown;
  }

  /** A prompt typed on the empty screen makes a conversation, whose events come before the screen moves to it. */
  #introduce(session: Session): void {
    const empty = this.#shown;
    const isBegunHere = this.#madeSinceEmpty?.has(session.conversationId);
    session.hasBeenShown = true;
    session.lacksHistory = !isBegunHere;
    if (isBegunHere && empty?.isUnused) session.id = empty.id;
  }

  #sessionOf(id: string): Session {
    const session = [...this.#sessions].find(({ conversationId }) => conversationId === id) ??
      new Session(this.#api, this.#dialogs, id);
    this.#sessions.delete(session);
    this.#sessions.add(session);
    if (this.#sessions.size > KEPT_SESSIONS) {
      const oldest = [...this.#sessions].find((at) =>
        at !== session && at !== this.#shown && !this.#isAtWork(at)
      );
      if (oldest) this.#sessions.delete(oldest);
    }
    return session;
  }
}
