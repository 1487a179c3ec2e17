import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { type JsonObject, stringAt } from "../base/text/json.ts";
import { shortHash } from "../base/text/short_ids.ts";
import type { Services } from "../core/services.ts";
import type { Connection } from "../ipc/connection.ts";
import { VERSION } from "../runner/self.ts";
import type { Journal } from "../store/journal.ts";
import { markAllOffline, readSession } from "../store/live_sessions.ts";
import { checkMessage } from "../store/messages.ts";
import { Link, type NewsKind, PromptRefused } from "./link.ts";
import { PermissionPrompts } from "./permission_prompts.ts";
import { readRegistration, type Registration } from "./registration.ts";

const MOST_SESSIONS = 256;

/** Names what has changed and holds none of it, so that a slow listener has nothing to queue. */
export interface News {
  readonly session: string;
  readonly kind: NewsKind;
}

export interface Phone {
  readonly deviceId: string;
  readonly name: string;
  readonly state: "connected" | "driving" | "offline";
}

/** The sessions that are connected to this daemon. */
export class LiveHub {
  readonly journal: Journal;
  readonly #members = new Map<Connection, { readonly link: Link; readonly prompts: PermissionPrompts }>();
  readonly #listeners = new Set<(news: News) => void>();
  #phones: readonly Phone[] = [];

  /** `isMirrored` says whether prompts and replies are to be posted to Telegram. */
  constructor(readonly services: Omit<Services, "config">, readonly isMirrored: () => boolean) {
    this.journal = services.journal();
    markAllOffline(this.journal);
  }

  get #links(): Link[] {
    return [...this.#members.values()].map(({ link }) => link);
  }

  get isSharing(): boolean {
    return this.#links.some(({ session }) => session.isShared);
  }

  /** The session, if it is connected and shared. */
  linkOf(id: string): Link | undefined {
    const link = this.#links.find(({ session }) => session.id === id);
    return link?.session.isShared && link.session.state !== "ended" ? link : undefined;
  }

  /** Returns the function that ends the watch. */
  watch(listener: (news: News) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** The reply that is streaming, masked. */
  draftOf(session: string): string {
    return this.linkOf(session)?.draft ?? "";
  }

  /** Resolves once the session has taken the prompt. Throws a `HailError` if it has not. */
  async prompt(session: string, text: string, from: string): Promise<void> {
    checkMessage(text);
    const link = this.linkOf(session);
    if (link) return await link.prompt(text, from);
    const name = readSession(this.journal, session)?.name ?? "that session";
    const problem = `${name} is not connected, or not shared, so nothing was sent. See: hail sessions`;
    throw new PromptRefused("temporary", problem);
  }

  /** Aborts the session's turn, if one runs. */
  stop(session: string): void {
    this.linkOf(session)?.connection.send({ ctl: "stop" });
  }

  setPhones(phones: readonly Phone[]): void {
    if (JSON.stringify(phones) === JSON.stringify(this.#phones)) return;
    this.#phones = phones;
    for (const { connection } of this.#links) connection.send({ presence: { phones } });
  }

  /** False if the frame is neither a session's, nor one that would make its connection a session. */
  take(frame: JsonObject, connection: Connection): boolean {
    const member = this.#members.get(connection);
    if (!member && !("cmd" in frame)) return false;
    try {
      if (!member) this.#register(frame, connection);
      member?.link.take(frame);
      member?.prompts.take(frame);
      const where = stringAt(frame, "diag", "where");
      if (member && where) {
        this.services.warn(`${member.link.session.name} reports a fault in ${excerpt(where, 80)}`);
      }
    } catch (error) {
      // The session registers again, and catches up from what was stored.
      this.services.warn(`a live session was dropped: ${messageOf(error)}`);
      connection.close();
    }
    return true;
  }

  #freeName({ id, name }: Registration): string {
    const taken = new Set(this.#links.map(({ session }) => session.name));
    const earlier = readSession(this.journal, id)?.name;
    const candidates = [name, ...Array.from({ length: MOST_SESSIONS }, (_, i) => `${name}-${i + 2}`)];
    // After the daemon's restart, sessions come back in any order, and must not swap names.
    if (earlier && candidates.includes(earlier) && !taken.has(earlier)) return earlier;
    return candidates.find((at) => !taken.has(at))!;
  }

  #register(frame: JsonObject, connection: Connection): void {
    const registration = this.#members.size < MOST_SESSIONS ? readRegistration(frame) : "too_many_sessions";
    if (typeof registration === "string") return connection.sendLast({ ok: false, error: registration });
    const older = this.#links.find(({ session }) => session.id === registration.id)?.connection;
    older?.sendLast({ superseded: true });
    if (older) this.#drop(older);

    const tell = (session: string, kind: NewsKind): void =>
      this.#listeners.forEach((listener) => listener({ session, kind }));
    const host = { journal: this.journal, isMirrored: this.isMirrored, tell };
    const link = new Link(connection, registration, this.#freeName(registration), host);
    this.#members.set(connection, { link, prompts: new PermissionPrompts(link, this.services) });
    connection.closed.then(() => this.#drop(connection));
    const hostId = shortHash(Deno.hostname() + this.journal.home);
    const data = { hostId, daemonVersion: VERSION, accepted: true, have: link.session.cursor };
    connection.send({ ok: true, data });
    link.begin();
    if (this.#phones.length > 0) connection.send({ presence: { phones: this.#phones } });
  }

  async #drop(connection: Connection): Promise<void> {
    const member = this.#members.get(connection);
    if (!member) return;
    this.#members.delete(connection);
    const { link, prompts } = member;
    try {
      link.change({ state: link.session.state === "ended" ? "ended" : "offline" });
    } catch (error) {
      this.services.warn(`the end of a live session was not recorded: ${messageOf(error)}`);
    }
    await prompts.withdrawAll("the connection to its session has ended");
  }

  tick(): void {
    for (const link of this.#links) link.tick();
  }

  async close(): Promise<void> {
    await Promise.all(this.#links.map(({ connection }) => (connection.close(), this.#drop(connection))));
  }
}
