import { connect, type Socket } from "node:net";
import { type Fields, stringOf } from "./fields.ts";
import { daemonSockets } from "./sockets.ts";
import { Wire } from "./wire.ts";

/** Between two looks for a daemon, each of which reads one small file. `hail sessions` waits only a second for them. */
const LOOK_MS = 250;
/** After a daemon has dropped the connection. */
const FIRST_PAUSES_MS = [250, 1000, 2000, 5000];
const LONGEST_PAUSE_MS = 10_000;
const REPLY_LIMIT_MS = 10_000;
const REPORT_GAP_MS = 1000;
const REPEAT_GAP_MS = 60_000;

export interface LinkListener {
  registerArguments(): Fields;
  onRegistered(): void;
  onFrame(frame: Fields): void;
  onLost(): void;
  /** The link has ended for good. */
  onRefused(reason: string): void;
}

function dial(path: string): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(socket)).unref();
    // It stays, because an error that has no listener would end the agent.
    socket.on("error", () => resolve(undefined));
  });
}

/** Keeps a session registered with the daemon. Frames that are sent while it is not are dropped. */
export class Link {
  readonly #listener: LinkListener;
  #wire?: Wire;
  #isRegistered = false;
  #isClosed = false;
  #failures = 0;
  #wake?: () => void;
  #lastReport = { message: "", at: 0 };

  constructor(listener: LinkListener) {
    this.#listener = listener;
  }

  get isRegistered(): boolean {
    return this.#isRegistered;
  }

  /** Goes on until it is closed, and never throws. */
  async run(): Promise<void> {
    while (!this.#isClosed) {
      const hasFoundNone = await this.#attempt().catch(() => this.#wire?.drop()) === "no daemon";
      if (hasFoundNone) this.#failures = 0;
      const pauseMs = hasFoundNone ? LOOK_MS : FIRST_PAUSES_MS[this.#failures++] ?? LONGEST_PAUSE_MS;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, pauseMs).unref();
      });
    }
  }

  /** Cuts short the pause before the next attempt. */
  hurry(): void {
    this.#failures = 0;
    this.#wake?.();
  }

  send(frame: Fields): void {
    if (this.#isRegistered) this.#wire?.send(frame);
  }

  stream(frames: Iterator<Fields>): void {
    if (this.#isRegistered) this.#wire?.stream(frames);
  }

  /** Tells the daemon's log of a fault, which would only be in the way on the person's screen. */
  report(where: string, fault: unknown): void {
    const message = String(fault).slice(0, 500);
    const last = this.#lastReport;
    if (Date.now() - last.at < (message === last.message ? REPEAT_GAP_MS : REPORT_GAP_MS)) return;
    this.#lastReport = { message, at: Date.now() };
    this.send({ diag: { where, message } });
  }

  /** Runs `work`, and reports what it throws. From a timer or a socket, that would end the agent. */
  guarded<T>(where: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (fault) {
      this.report(where, fault);
    }
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#isRegistered = false;
    this.#wire?.end();
  }

  async #attempt(): Promise<"no daemon" | void> {
    let socket: Socket | undefined;
    for (const path of await daemonSockets()) socket ??= await dial(path);
    if (!socket) return "no daemon";
    if (this.#isClosed) return void socket.destroy();

    const wire = this.#wire = new Wire(socket, (frame) => this.guarded("frame", () => this.#receive(frame)));
    wire.send({ cmd: "session.register", args: this.#listener.registerArguments() });
    const limit = setTimeout(() => this.#isRegistered || wire.drop(), REPLY_LIMIT_MS).unref();
    await wire.closed;
    clearTimeout(limit);
    this.#wire = undefined;
    this.#isRegistered = false;
    if (!this.#isClosed) this.#listener.onLost();
  }

  #receive(frame: Fields): void {
    if (this.#isRegistered) return this.#listener.onFrame(frame);
    if (frame.ok === true) {
      this.#isRegistered = true;
      this.#failures = 0;
      this.#listener.onRegistered();
    } else if (frame.ok === false) {
      this.close();
      this.#listener.onRefused(stringOf(frame.error) ?? "no reason given");
    }
  }
}
