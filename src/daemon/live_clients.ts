import { orAfter, until, Wakeup } from "../base/async.ts";
import { asHailError } from "../base/errors.ts";
import type { DaemonRequest } from "../ipc/protocol.ts";
import type { LiveHub } from "../live/hub.ts";
import { PromptRefused } from "../live/link.ts";
import { LiveTurn, RETURN_LIMIT_MS } from "../live/turn.ts";
import { cursorBefore } from "../store/events.ts";
import type { DaemonClient } from "./endpoint.ts";

type LiveRequest = Extract<DaemonRequest, { op: `live_${string}` }>;
type LiveAsk = Extract<DaemonRequest, { op: "live_ask" }>;

/** What the daemon does for `hail attach`, and for an ask of a live session. */
export class LiveClients {
  readonly #startedAt = performance.now();
  readonly #turns = new Map<DaemonClient, LiveTurn>();
  #followers = 0;

  constructor(readonly hub: LiveHub, readonly closing: AbortSignal) {}

  get isBusy(): boolean {
    return this.#turns.size + this.#followers > 0;
  }

  take(request: LiveRequest, client: DaemonClient): void {
    if (request.op === "live_stop") return this.#turns.get(client)?.stop();
    const gone = new AbortController();
    client.closed.then(() => gone.abort());
    const signal = AbortSignal.any([gone.signal, this.closing]);
    const work = request.op === "live_ask"
      ? this.#ask(client, request, signal)
      : this.#follow(client, request.session, signal);
    work.catch((thrown) => {
      const { message: error, kind } = asHailError(thrown);
      client.sendLast({ error, kind, isProven: thrown instanceof PromptRefused });
    });
  }

  /** Sends the newest state each time that the client has taken the last. */
  async #follow(client: DaemonClient, id: string, signal: AbortSignal): Promise<void> {
    const wakeup = new Wakeup();
    const unwatch = this.hub.watch(({ session }) => session === id && wakeup.ring());
    this.#followers++;
    try {
      for (; !signal.aborted; await wakeup.wait(Infinity, signal)) {
        const follows = cursorBefore(this.hub.journal, { session: id }, 0);
        await client.send({ draft: this.hub.draftOf(id), follows });
      }
    } finally {
      this.#followers--;
      unwatch();
    }
  }

  async #ask(client: DaemonClient, ask: LiveAsk, signal: AbortSignal): Promise<void> {
    const { hub } = this;
    const { session, text } = ask;
    if (ask.after === undefined) {
      const secondsToReturn = Math.max(0, this.#startedAt + RETURN_LIMIT_MS - performance.now()) / 1000;
      await until(() => hub.linkOf(session), orAfter(signal, secondsToReturn));
      await until(() => !hub.linkOf(session)?.isCatchingUp || undefined, signal);
    }
    if (signal.aborted) return;
    const { after = cursorBefore(hub.journal, { session }, 0) } = ask;
    const turn = new LiveTurn(hub, session, text, after);
    try {
      if (ask.after === undefined) {
        await client.send({ after });
        await hub.prompt(session, text, "hail");
      }
      this.#turns.set(client, turn);
      const end = await turn.ended(signal);
      if (end) client.sendLast(end);
      else if (!this.closing.aborted) turn.stop();
    } finally {
      this.#turns.delete(client);
    }
  }
}
