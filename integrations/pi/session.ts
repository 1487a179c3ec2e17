import { randomUUID } from "node:crypto";
import process from "node:process";
import { Asks } from "./asks.ts";
import { type Fields, fieldsOf, isFields } from "../common/fields.ts";
import { findIdentity, type Identity } from "./identity.ts";
import { Link } from "../common/link.ts";
import { startDaemon } from "../common/sockets.ts";
import { memory, warnOnce } from "./memory.ts";
import { Outbox } from "./outbox.ts";
import { PermissionSystem } from "./permission_system.ts";
import type { Context, Pi } from "./pi.ts";
import { replay } from "./replay.ts";
import { Sharing } from "./sharing.ts";
import { oneLine } from "../common/text.ts";
import { Turns } from "./turns.ts";

/** hail's version. */
const EXTENSION_VERSION = "0.9.0";

/** One pi session as the daemon sees it. After `close`, pi's context throws at any use. */
export class Session {
  readonly link: Link;
  readonly turns: Turns;
  readonly asks: Asks;
  readonly #context: Context;
  readonly #outbox: Outbox;
  readonly #permissions: PermissionSystem;
  readonly #sharing = new Sharing();
  /** What `Turns` said of each prompt, by its cursor. pi does not store that. */
  readonly #marks = new Map<number, Fields>();
  #identity?: Identity;
  /** As the last register gave it. */
  #wasBusy = false;
  /** Why the link has ended for good. */
  #ending?: string;

  /** `reason` is that of pi's `session_start`. */
  constructor(pi: Pi, context: Context, piVersion: string, reason: unknown) {
    const isNew = reason === "new" || undefined;
    this.#sharing.enter(context.sessionManager.getSessionId(), isNew === true);
    // `since` lets a daemon that comes later catch up on all that was said from here on.
    const since = context.sessionManager.getEntries().length;
    const program = { piVersion, pid: process.pid, process: memory.processId };
    const load = { ...program, since, isNew, extensionVersion: EXTENSION_VERSION, instanceId: randomUUID() };
    const send = (frame: Fields): void => this.#outbox.send(frame);
    this.#context = context;
    this.link = new Link({
      registerArguments: () => ({ ...this.#identity, ...load, ...this.#progress() }),
      onRegistered: () => this.#onRegistered(),
      onFrame: (frame) => this.#onFrame(frame),
      onLost: () => this.#onLost(),
      onRefused: (reason) => this.#onRefused(reason),
    });
    this.#outbox = new Outbox(this.link);
    this.turns = new Turns(pi, context, send);
    this.asks = new Asks(send);
    this.#permissions = new PermissionSystem(pi, context, this.asks);
  }

  /** Goes on until the session is closed. */
  async run(): Promise<void> {
    if (process.env.HAIL_THREAD) {
      return this.#end("this pi works for a call of hail's, since HAIL_THREAD is set. It cannot be shared.");
    }
    this.#identity = await findIdentity(this.#context.cwd, this.#context.sessionManager.getSessionId());
    await this.link.run();
  }

  onEvent(event: Fields): void {
    if (event.type !== "message_end") return this.#sharing.isShared ? this.#outbox.event(event) : undefined;
    // pi stores a message only after its handlers have run.
    const cursor = this.#entries().length + 1;
    const mark = this.turns.onMessage(fieldsOf(event.message));
    if (mark) this.#marks.set(cursor, mark);
    if (this.#sharing.isShared) this.#outbox.event(event, { cursor, ...mark });
  }

  sendTitle(): void {
    const title = this.#sharing.isShared && this.#context.sessionManager.getSessionName();
    if (title) this.#outbox.send({ title: oneLine(title, 200) });
  }

  /** Carries out `/hail WORD`, and returns what to tell the person. */
  command(word: string): string {
    const isChoice = word === "connect" || word === "disconnect";
    if (!isChoice && word !== "" && word !== "status") return "Use /hail connect, disconnect or status.";
    if (isChoice) {
      this.#sharing.choose(word === "connect");
      this.#refresh();
      this.#outbox.send({ connection: word });
    }
    if (this.#ending) return `hail: ${this.#ending}`;
    if (word === "disconnect") return "hail: this session is no longer shared.";
    if (!this.link.isRegistered) {
      this.link.hurry();
      if (!isChoice) return "hail: no daemon answers. /hail connect starts one.";
      this.#startDaemon();
      return "hail: starting the daemon, to share this session.";
    }
    const name = oneLine(this.#sharing.name ?? `${this.#identity?.project}/${this.#identity?.work}`, 140);
    return isChoice
      ? `hail: sharing this session as ${name}.`
      : `${this.#sharing.status ?? "hail"} (${name})`;
  }

  close(isQuitting: boolean): void {
    this.asks.closeAll();
    if (isQuitting) this.#outbox.send({ exit: { code: 0 } });
    this.link.close();
    this.turns.close();
    this.#onLost();
    this.#permissions.close();
  }

  #startDaemon(): void {
    startDaemon().then(() => this.link.hurry(), (error) => {
      const problem = `hail: the daemon did not start. Run: hail daemon start\n${
        oneLine(String(error), 300)
      }`;
      this.link.guarded("start", () => this.#context.ui.notify(problem, "warning"));
    });
  }

  #entries(): readonly Fields[] {
    return this.#context.sessionManager.getEntries();
  }

  #progress(): Fields {
    this.#wasBusy = this.turns.isRunning;
    const { share, followsUnshare } = memory;
    return { cursor: this.#entries().length, busy: this.#wasBusy || undefined, share, followsUnshare };
  }

  #onRegistered(): void {
    memory.followsUnshare = undefined;
    if (memory.isChoiceUnheard) this.#outbox.send({ connection: memory.share ? "connect" : "disconnect" });
    // The run may have ended while the reply was on its way.
    if (this.#wasBusy && !this.turns.isRunning) this.#outbox.send({ turn: "end" });
    this.turns.announce();
  }

  #onFrame(frame: Fields): void {
    const { prompt, answer, resend } = frame;
    if (isFields(prompt)) this.turns.prompt(prompt, this.#sharing.isShared);
    else if (isFields(answer)) this.asks.answer(answer);
    else if (isFields(resend)) this.#resend(resend);
    else if (frame.ctl === "stop" && this.#sharing.isShared) this.turns.stop();
    else if (frame.superseded === true) {
      this.#end("another pi has taken this session over. /reload takes it back.");
    } else {
      this.#sharing.onFrame(frame);
      this.#refresh();
      if (frame.connection) this.sendTitle();
    }
  }

  #resend(request: Fields): void {
    if (request.claim === undefined) {
      this.link.report("resend", "the request has no claim");
      return this.#outbox.send({ resend: "done" });
    }
    this.link.stream(replay(this.#entries(), this.#marks, request, () => this.#sharing.isShared));
  }

  #onLost(): void {
    this.#sharing.onLost();
    this.#refresh();
  }

  #onRefused(reason: string): void {
    const ending = `the daemon refused this session (${oneLine(reason, 200)}). ` +
      "Run hail install pi and hail daemon restart, then /reload.";
    this.#end(ending);
    warnOnce(this.#context, ending);
  }

  #end(reason: string): void {
    this.#ending = reason;
    this.link.close();
    this.#onLost();
  }

  #refresh(): void {
    const { isShared, status } = this.#sharing;
    if (!isShared) this.#outbox.clear();
    this.asks.setShared(isShared);
    this.#context.ui.setStatus("hail", status);
    this.#permissions.setShared(isShared);
  }
}
