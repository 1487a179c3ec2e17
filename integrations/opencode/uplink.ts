import process from "node:process";
import { type Fields, isFields, stringOf } from "../common/fields.ts";
import { Link } from "../common/link.ts";
import { oneLine } from "../common/text.ts";
import type { Session } from "./session.ts";

/** A dialog is never shortened, since the person must see all that they allow. A longer one stays in the terminal. */
const DIALOG_LIMIT = 2_000_000;

function thatFit(dialogs: readonly Fields[]): Fields[] {
  let room = DIALOG_LIMIT;
  return dialogs.filter((dialog) => {
    const { length } = JSON.stringify(dialog);
    if (length > room) return false;
    room -= length;
    return true;
  });
}

/** What lasts from one conversation to the next. */
export interface Terminal {
  readonly instance: string;
  readonly tmux?: Fields;
  /** The ids of the sessions that have not ended. */
  openIds(): string[];
  isShown(uplink: Uplink): boolean;
  toolRunsFor(session: Session): Fields[];
}

/** One session's connection to the daemon. Each `refresh` sends what has changed. */
export class Uplink {
  readonly link: Link;
  /** As the daemon last said. */
  name?: string;
  refusal?: string;
  readonly #terminal: Terminal;
  /** The person's `/hail connect` or `disconnect`, until a daemon has confirmed it. */
  #choice?: boolean;
  /** Whether a conversation before it on the screen has a "disconnect" that no daemon has heard. */
  #followsUnshare: boolean;
  #hasRegistered = false;
  /** Whether the daemon has said, on this connection, whether the session is shared. */
  #knowsSharing = false;
  #isEnding = false;
  /** The last entry that was sent. Undefined while the session is not shared. */
  #cursor?: number;
  #isCatchingUp = false;
  /** What was last sent, by the frame's key. */
  readonly #sent = new Map<string, string>();
  /** The steers that are confirmed once OpenCode has stored them, since the next step then has them for sure. */
  readonly #unconfirmed: unknown[] = [];

  /** `session` may be replaced by one with the same id. It has taken the place of `before` on the screen. */
  constructor(public session: Session, terminal: Terminal, before?: Uplink) {
    this.#terminal = terminal;
    const { id, isUnused: isNew } = session;
    // A choice stays with its conversation, though a "connect" moves on to a new one.
    if (before && isNew && before.#choice) this.#choice = true;
    this.#followsUnshare = before !== undefined && (before.#choice === false || before.#followsUnshare);
    const { instance, tmux } = terminal;
    const last = before?.session.id;
    this.link = new Link({
      registerArguments: () => {
        const now = { dir: this.session.dir, status: this.#status(), share: this.#choice };
        const others = {
          followsUnshare: this.#followsUnshare,
          isShown: terminal.isShown(this),
          follows: this.#hasRegistered ? id : last ?? id,
          beside: terminal.openIds().filter((other) => other !== id),
        };
        return { program: "opencode", id, instance, isNew, pid: process.pid, tmux, ...others, ...now };
      },
      onRegistered: () => {
        this.#hasRegistered = true;
        this.#followsUnshare = false;
        this.#sendChoice();
      },
      onFrame: (frame) => this.#onFrame(frame),
      onLost: () => {
        this.#knowsSharing = false;
        this.#unshare();
        if (this.#isEnding) this.link.close();
      },
      onRefused: (reason) => this.refusal = oneLine(reason, 200),
    });
  }

  get isShared(): boolean {
    return this.#cursor !== undefined;
  }

  get hasUnheardUnshare(): boolean {
    return this.#choice === false;
  }

  /** Whether a daemon has known the session, and may not have all of it. */
  get awaitsDaemon(): boolean {
    const isTold = this.#knowsSharing && !(this.isShared && this.#isCatchingUp);
    return this.#hasRegistered && !this.refusal && !isTold;
  }

  choose(isShared: boolean): void {
    this.#choice = isShared;
    if (!isShared) this.#unshare();
    this.#sendChoice();
  }

  /** A draft changes with each word, so it is sent only `withDraft`. */
  refresh(withDraft = false): void {
    if (!this.link.isRegistered) return;
    const isShown = this.#terminal.isShown(this);
    this.#update("isShown", String(isShown), () => isShown);
    // The history has to go first, and an asker must not take the session for idle before it has the answer.
    if (this.isShared && this.session.lacksHistory) return;
    if (this.#cursor !== undefined) {
      const { conversation: { entries }, info } = this.session;
      const hasNews = this.#cursor < entries.count;
      if (hasNews) this.link.stream(entries.after(this.#cursor).values());
      this.#cursor = entries.count;
      if (withDraft || hasNews || this.#isCatchingUp) this.#update("draft", this.session.conversation.draft);
      // Until the model has named it, a conversation is called after the time.
      if (info && !/^New session - \d{4}-/.test(info.title)) this.#update("title", oneLine(info.title, 200));
      const dialogs = this.session.describedDialogs;
      this.#update("dialogs", dialogs.map(({ id }) => id).join(), () => thatFit(dialogs));
      if (this.#isCatchingUp) this.link.send({ caughtUp: true });
      this.#isCatchingUp = false;
    }
    const toolRuns = this.#terminal.toolRunsFor(this.session);
    this.#update("toolRuns", JSON.stringify(toolRuns), () => toolRuns);
    this.#update("status", this.#status());
    if (this.session.prompts.isHandingOver) return;
    for (const request of this.#unconfirmed.splice(0)) this.link.send({ verdict: "taken", request });
  }

  /** The daemon closes the connection, so that a long answer that is still on its way is not cut off. */
  end(): void {
    this.refresh();
    this.#isEnding = true;
    if (this.link.isRegistered) this.link.send({ exit: true });
    else this.link.close();
  }

  /** Does not wait. */
  close(reason: string): void {
    this.session.prompts.dropAll(reason);
    this.refresh();
    this.link.send({ exit: true });
    this.link.close();
  }

  #update(key: string, value: string, content = (): unknown => value): void {
    if (this.#sent.get(key) === value) return;
    this.#sent.set(key, value);
    this.link.send({ [key]: content() });
  }

  #status(): string {
    if (this.session.dialogs.length > 0) return "waiting";
    return this.session.prompts.isBusy ? "busy" : this.session.conversation.hasFailed ? "failed" : "idle";
  }

  #sendChoice(): void {
    if (this.#choice !== undefined) this.link.send({ choice: this.#choice });
  }

  #unshare(): void {
    this.#cursor = undefined;
    this.#sent.clear();
  }

  #onFrame({ name, chosen, share, cursor, round, prompt, answer, stop }: Fields): void {
    const report = (fault: unknown): void => this.link.report("a request to OpenCode", fault);
    this.name = stringOf(name) ?? this.name;
    if (chosen === this.#choice) this.#choice = undefined;
    if (share !== undefined) {
      this.#knowsSharing = true;
      this.#unshare();
    }
    if (share === true && this.#choice !== false) {
      this.#cursor = Number(cursor);
      this.#isCatchingUp = true;
      if (this.session.lacksHistory) this.session.readHistory().catch(report);
      this.link.send({ round });
    }
    if (isFields(prompt)) this.#prompt(prompt);
    if (isFields(answer) && this.isShared) this.session.answer(answer).catch(report);
    if (stop && this.isShared) this.session.stop().catch(report);
    this.refresh();
  }

  #prompt({ id, text, ifBusy }: Fields): void {
    const isSteer = ifBusy === "steer" && this.session.prompts.isBusy;
    const isTaken = this.isShared &&
      this.session.prompts.take({ id: String(id), text: String(text) }, ifBusy);
    this.refresh();
    if (isTaken && isSteer) return void this.#unconfirmed.push(id);
    this.link.send({ verdict: isTaken ? "taken" : this.isShared ? "busy" : "not shared", request: id });
  }
}
