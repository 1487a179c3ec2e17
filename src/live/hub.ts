import { HailError, messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { Services } from "../core/services.ts";
import { processExists } from "../runner/processes.ts";
import type { Journal } from "../store/journal.ts";
import {
  type LiveSession,
  markAllOffline,
  offlineSessions,
  readSession,
  saveSession,
  sessionsOfInstance,
} from "../store/live_sessions.ts";
import { checkMessage } from "../store/messages.ts";
import type {
  FoundSession,
  OfflineSession,
  Phone,
  SessionDriver,
  SessionHost,
  SessionReports,
} from "./driver.ts";
import { Link, type LinkHost, type NewsKind } from "./link.ts";
import { sharingName, threadOf, tmuxOf } from "./names.ts";
import { heldWords } from "./needs.ts";
import { type LivePrompt, PromptRefused } from "./prompts.ts";
import { SessionNames } from "./session_names.ts";
import { SessionWaits } from "./session_waits.ts";
import { isStandIn } from "./stand_in.ts";
import { firstTitle } from "./transcript.ts";

const MOST_SESSIONS = 256;

/** Names what has changed and holds none of it, so that a slow listener has nothing to queue. */
export interface News {
  readonly session: string;
  readonly kind: NewsKind;
}

/** What the person's settings say, which may change at any time. */
export interface HubSettings {
  /** Whether prompts and replies are to be posted to Telegram. */
  readonly isMirrored: () => boolean;
  /** Whether a session in this folder is shared, where the person has made no choice for it. */
  readonly sharesFolder: (dir: string) => boolean;
}

/** What the person can do to a session: the hub itself inside the daemon, and a `RemoteHub` elsewhere. */
export interface SessionControls {
  /** Resolves once the session has taken the prompt. Throws a `PromptRefused` if it provably has not. */
  prompt(session: string, prompt: LivePrompt): Promise<void>;
  /** Ends the session's turn, if one runs. */
  stop(session: string): void | Promise<void>;
  /** The person's choice, which the caller must have made sure of. */
  share(session: string, isShared: boolean): void | Promise<void>;
}

/** `last` is the conversation that the program was in, and `earlier` what hail knows of the one that it is in now. */
function keptChoice(
  { isNew, followsUnshare }: FoundSession,
  last?: LiveSession,
  earlier?: LiveSession,
): LiveSession["choice"] {
  // Another conversation's unshare would hide the record of one that a setting has shared.
  if (earlier?.choice || earlier?.isShared) return earlier.choice;
  if (followsUnshare || last?.choice === "unshare") return "unshare";
  return isNew && !earlier ? last?.choice : undefined;
}

/** The sessions that are connected to this daemon. */
export class LiveHub implements SessionHost, SessionControls {
  readonly journal: Journal;
  readonly #links = new Map<string, Link>();
  /** The sessions that their tmux session's name shares. */
  readonly #named = new WeakSet<Link>();
  /** The programs whose drivers are still looking for their offline sessions. */
  readonly #awaited = new Set<string>();
  readonly #listeners = new Set<(news: News) => void>();
  readonly #withdrawals = new Set<Promise<void>>();
  readonly #host: LinkHost;
  readonly #names: SessionNames;
  readonly #waits: SessionWaits;
  #phones: readonly Phone[] = [];
  #isClosed = false;

  constructor(readonly services: Omit<Services, "config">, readonly settings: HubSettings) {
    this.journal = services.journal();
    this.#names = new SessionNames(this.journal, this.#links, (session) => this.#save(session));
    this.#waits = new SessionWaits(this.journal, this.#links);
    this.#host = {
      journal: this.journal,
      services,
      isMirrored: settings.isMirrored,
      tell: (session, kind) => this.#listeners.forEach((listener) => listener({ session, kind })),
      questionsOf: (link) => this.#questionsOf(link),
      onLeft: ({ session }, withdrawn) => {
        this.#links.delete(session.id);
        this.#withdrawals.add(withdrawn);
        withdrawn.then(() => this.#withdrawals.delete(withdrawn));
      },
    };
    markAllOffline(this.journal);
  }

  get isSharing(): boolean {
    return this.#links.values().some(({ isShared }) => isShared);
  }

  /** The session, if it is connected and shared. */
  linkOf(id: string): Link | undefined {
    const link = this.#links.get(id);
    return link?.isShared ? link : undefined;
  }

  /** Returns the function that ends the watch. */
  watch(listener: (news: News) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** The reply that is streaming, masked. */
  draftOf(session: string): string {
    return this.linkOf(session)?.shownDraft ?? "";
  }

  async prompt(session: string, prompt: LivePrompt): Promise<void> {
    checkMessage(prompt.text);
    const link = this.linkOf(session);
    if (link) return await link.prompts.send(prompt);
    const name = readSession(this.journal, session)?.name ?? "that session";
    const problem = `${name} is not connected, or not shared, so nothing was sent. See: hail sessions`;
    throw new PromptRefused("temporary", problem);
  }

  stop(session: string): void {
    const link = this.linkOf(session);
    if (!link) return;
    link.driver.stop();
    try {
      this.#waits.rejectApprovals(link);
    } catch (error) {
      this.services.warn(`the approvals of a stopped turn are still open: ${messageOf(error)}`);
    }
  }

  share(id: string, isShared: boolean): void {
    const choice = isShared ? "share" : "unshare";
    const link = this.#links.get(id);
    if (link && isShared && isStandIn(link.session)) {
      throw new HailError("temporary", `${heldWords(link.session)} Nothing was shared.`);
    }
    if (link) return link.setShared(isShared, { choice });
    const session = readSession(this.journal, id);
    if (!session || (isShared && isStandIn(session))) {
      throw new HailError("not_found", "there is no such live session. See: hail sessions");
    }
    this.#save({
      ...session,
      choice,
      isShared,
      title: isShared ? session.title || firstTitle(this.journal, id) : "",
    });
  }

  setPhones(phones: readonly Phone[]): void {
    if (JSON.stringify(phones) === JSON.stringify(this.#phones)) return;
    this.#phones = phones;
    for (const { driver } of this.#links.values()) driver.showPhones?.(phones);
  }

  #save(session: LiveSession): void {
    saveSession(this.journal, session);
    this.#host.tell(session.id, "state");
  }

  /** Ends the conversations that the program has left for this one, and returns the last. It may also be this one. */
  #takeOver({ id, program, instance, follows, beside = [] }: FoundSession): LiveSession | undefined {
    this.#links.get(id)?.drop("offline", true);
    const own = sessionsOfInstance(this.journal, program, instance);
    const left = own.filter((at) => !beside.includes(at.id));
    for (const session of left) {
      if (session.id === id || session.state === "ended") continue;
      if (this.#links.has(session.id)) this.#links.get(session.id)?.drop("ended");
      else this.#save({ ...session, state: "ended" });
    }
    return own.find((at) => at.id === follows) ?? left[0];
  }

  show(id: string): void {
    const link = this.#links.get(id);
    link?.rename(this.#names.trade(link.session, id, link.name));
  }

  instanceOf(id: string): string | undefined {
    return readSession(this.journal, id)?.instance;
  }

  offlineOf(program: string): Map<string, OfflineSession> {
    const sessions = offlineSessions(this.journal).filter((at) => at.program === program);
    return new Map(
      sessions.map((at) => [at.id, { instance: at.instance, pid: at.pid, tmux: tmuxOf(at), seen: at.seen }]),
    );
  }

  awaitReturns(program: string): () => void {
    this.#awaited.add(program);
    return () => void this.#awaited.delete(program);
  }

  join(found: FoundSession, driver: SessionDriver): SessionReports {
    if (this.#isClosed) throw new HailError("temporary", "the daemon is stopping");
    const { id, program, instance, pid, status, share } = found;
    const last = this.#takeOver(found);
    if (this.#links.size >= MOST_SESSIONS) {
      throw new HailError("refused", `${MOST_SESSIONS} live sessions are connected already`);
    }
    const earlier = readSession(this.journal, id);
    const name = this.#names.assign(found, last, earlier);
    const dir = excerpt(plainText(found.dir), 1000);
    const choiceInside = share === undefined ? last?.choiceInside : share ? "share" : "unshare";
    const choice = choiceInside !== last?.choiceInside ? choiceInside : keptChoice(found, last, earlier);
    const isNamed = sharingName(found) !== undefined;
    const isShared = choice ? choice === "share" : isNamed || this.settings.sharesFolder(dir);
    const now = this.journal.clock.now();
    const session: LiveSession = {
      id,
      name,
      program,
      dir,
      thread: threadOf(name),
      state: status,
      isShared,
      title: isShared ? earlier?.title ?? "" : "",
      started: earlier?.started ?? now,
      seen: now,
      instance,
      pid,
      choice,
      choiceInside,
      cursor: earlier?.cursor ?? found.since,
    };
    saveSession(this.journal, session);
    // What the program asked in the conversation that it has left is not this one's.
    const restedAt = earlier || !last ? 0 : last.seen;
    const link = new Link(session, status, restedAt, driver, this.#host);
    this.#links.set(id, link);
    if (isNamed) this.#named.add(link);
    this.#host.tell(id, "state");
    queueMicrotask(() => {
      link.begin();
      if (this.#phones.length > 0) driver.showPhones?.(this.#phones);
    });
    return link;
  }

  #questionsOf(link: Link, waits = this.#waits.find()): string[] {
    return waits.get(link)?.flatMap((wait) => this.#waits.toAnswer(wait) ?? []) ?? [];
  }

  /** Takes in what no driver reports: the settings, questions through hail's tools, and programs that have gone. */
  tick(): void {
    const waits = this.#waits.find();
    for (const link of [...this.#links.values()]) {
      link.setQuestions(this.#questionsOf(link, waits));
      const { choice, dir, isShared } = link.session;
      if (choice || this.#named.has(link) || !this.#links.has(link.session.id)) continue;
      if (this.settings.sharesFolder(dir) !== isShared) link.setShared(!isShared);
    }
    for (const session of offlineSessions(this.journal)) {
      if (this.#awaited.has(session.program)) continue;
      if (session.pid && !processExists(session.pid)) this.#save({ ...session, state: "ended" });
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const link of this.#links.values()) link.drop("offline");
    await Promise.all(this.#withdrawals);
  }
}
