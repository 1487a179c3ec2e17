import type { Session } from "./session.ts";
import { type Terminal, Uplink } from "./uplink.ts";

/** The sessions that hail lists: the one on the screen, and those that the person has left at work. */
export class Uplinks {
  shown?: Uplink;
  /** By the session's id. */
  readonly #open = new Map<string, Uplink>();
  /** The ids of the ended sessions whose "disconnect" no daemon has heard. It holds when they come back. */
  readonly #unshared = new Set<string>();
  readonly #terminal: Terminal;

  constructor(terminal: Omit<Terminal, "openIds" | "isShown">) {
    this.#terminal = {
      ...terminal,
      openIds: () => [...this.#open.keys()],
      isShown: (at) => at === this.shown,
    };
  }

  /** `atWork` are the sessions at work that have been on the screen. */
  follow(session: Session, atWork: readonly Session[]): void {
    const before = this.shown;
    this.shown = this.#open.get(session.id) ?? this.#start(session, before);
    this.shown.session = session;
    // A background subagent's result can begin a turn after its session has ended.
    for (const other of atWork) if (!this.#open.has(other.id)) this.#start(other);
    for (const [id, uplink] of this.#open) {
      if (uplink === this.shown || atWork.includes(uplink.session)) continue;
      // What has finished off the screen while the daemon was away is still to be told.
      if (uplink !== before && uplink.awaitsDaemon) continue;
      this.#open.delete(id);
      if (uplink.hasUnheardUnshare) this.#unshared.add(id);
      uplink.end();
    }
  }

  refresh(withDraft = false): void {
    for (const uplink of this.#open.values()) uplink.refresh(withDraft);
  }

  close(reason: string): void {
    for (const uplink of this.#open.values()) uplink.close(reason);
  }

  #start(session: Session, before?: Uplink): Uplink {
    const uplink = new Uplink(session, this.#terminal, before);
    this.#open.set(session.id, uplink);
    if (this.#unshared.delete(session.id)) uplink.choose(false);
    uplink.link.run();
    return uplink;
  }
}
