import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import type { DialogRequest, OpenCode } from "./opencode.ts";
import { Session } from "./session.ts";
import { ToolRuns } from "./tool_runs.ts";

const KEPT_SESSIONS = 16;

/** Knows which conversation the terminal shows, and follows the others too, since they go on working. */
export class Screen {
  readonly #api: OpenCode;
  /** The least recently used first. */
  readonly #sessions = new Set<Session>();
  /** The conversations, subagents' too, that have opened a dialog. */
  readonly #askers = new Set<string>();
  readonly #toolRuns = new ToolRuns();
  #shown?: Session;
  #emptySince?: number;

  constructor(api: OpenCode) {
    this.#api = api;
  }

  /** Undefined while OpenCode is still looking for the conversation to continue. */
  current(): Session | undefined {
    const { name, params } = this.#api.route.current;
    if (name === "home") return this.#showEmpty();
    const id = name === "session" ? this.#rootOf(stringOf(params?.sessionID)) : undefined;
    if (id === undefined) return this.#shown;
    const session = this.#sessionOf(id);
    if (session.since === undefined) this.#introduce(session);
    this.#emptySince = undefined;
    return this.#shown = session;
  }

  take(type: string, event: Fields): void {
    const id = stringOf(event.sessionID ?? fieldsOf(event.part ?? event.info).sessionID);
    if (id === undefined) return;
    if (type.endsWith(".asked")) return void this.#askers.add(id);
    this.#toolRuns.take(id, event);
    const session = this.#sessionOf(id);
    // That it is a subagent's shows only after its first events.
    if (session.info?.parentID) return void this.#sessions.delete(session);
    session.conversation.take(type, event);
    session.prompts.advance();
  }

  /** Those that are open on the terminal. In its auto mode, OpenCode is asked and opens none. */
  dialogsOf({ conversationId }: Session): DialogRequest[] {
    const { session } = this.#api.state;
    const dialogs: DialogRequest[] = [];
    for (const id of this.#askers) {
      if (conversationId === undefined || this.#rootOf(id) !== conversationId) continue;
      dialogs.push(...session.permission(id), ...session.question(id));
    }
    return dialogs;
  }

  /** Those of all conversations. Each says whether it is this session's. */
  toolRunsFor({ conversationId }: Session): Fields[] {
    return this.#toolRuns.list((id) => conversationId !== undefined && this.#rootOf(id) === conversationId);
  }

  #rootOf(id: string | undefined): string | undefined {
    const info = id === undefined ? undefined : this.#api.state.session.get(id);
    return info?.parentID ? this.#rootOf(info.parentID) : info?.id;
  }

  #showEmpty(): Session {
    if (this.#shown && this.#emptySince !== undefined) return this.#shown;
    this.#emptySince = Date.now();
    this.#shown = new Session(this.#api);
    this.#shown.since = 0;
    this.#sessions.add(this.#shown);
    return this.#shown;
  }

  /** A prompt typed on the empty screen makes a conversation, whose events come before the screen moves to it. */
  #introduce(session: Session): void {
    const empty = this.#shown;
    const isBegunHere = (session.info?.time.created ?? 0) >= (this.#emptySince ?? Infinity);
    session.since = isBegunHere ? 0 : session.conversation.entries.count;
    if (isBegunHere && empty?.isUnused) session.id = empty.id;
  }

  #sessionOf(id: string): Session {
    const session = [...this.#sessions].find(({ conversationId }) => conversationId === id) ??
      new Session(this.#api, id);
    this.#sessions.delete(session);
    this.#sessions.add(session);
    const [oldest] = this.#sessions;
    if (oldest && oldest !== this.#shown && this.#sessions.size > KEPT_SESSIONS) {
      this.#sessions.delete(oldest);
    }
    return session;
  }
}
