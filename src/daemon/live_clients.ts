import { orAfter, pause, until, Wakeup } from "../base/async.ts";
import { asHailError, HailError } from "../base/errors.ts";
import type { DaemonRequest } from "../ipc/protocol.ts";
import { RETURN_LIMIT_MS } from "../live/arrivals.ts";
import type { LiveHub } from "../live/hub.ts";
import { PromptRefused, SessionBusy } from "../live/prompts.ts";
import { LiveTurn } from "../live/turn.ts";
import { cursorBefore } from "../store/events.ts";
import type { DaemonClient } from "./endpoint.ts";

type LiveRequest = Extract<DaemonRequest, { op: `live_${string}` }>;
type LiveWork = Exclude<LiveRequest, { op: "live_stop" }>;
type LiveControl = Extract<DaemonRequest, { op: "live_prompt" | "live_stop_turn" | "live_share" }>;
type LiveAsk = Extract<DaemonRequest, { op: "live_ask" }>;

const RETRY_MS = 250;

/** What the daemon does for the commands that follow, ask or control a live session. */
export class LiveClients {
  readonly #startedAt = performance.now();
  readonly #turns = new Map<DaemonClient, LiveTurn>();
  #followers = 0;
  #asks = 0;

  constructor(readonly hub: LiveHub, readonly closing: AbortSignal) {}

  get isBusy(): boolean {
    return this.#turns.size + this.#followers > 0;
  }

  /** Those whose prompt has not gone out yet count too. */
  get asks(): number {
    return this.#asks;
  }

  take(request: LiveRequest, client: DaemonClient): void {
    if (request.op === "live_stop") {
      const turn = this.#turns.get(client);
      // Closing calls off an ask that still waits for its session, whose prompt must not go out after all.
      return turn ? turn.stop() : client.close();
    }
    const gone = new AbortController();
    client.closed.then(() => gone.abort());
    if (request.op === "live_ask") {
      this.#asks++;
      client.closed.then(() => this.#asks--);
    }
    const signal = AbortSignal.any([gone.signal, this.closing]);
    this.#work(client, request, signal).catch((thrown) => {
      const { message: error, kind } = asHailError(thrown);
      client.sendLast({ error, kind, isProven: thrown instanceof PromptRefused });
    });
  }

  #work(client: DaemonClient, request: LiveWork, signal: AbortSignal): Promise<void> {
    if (request.op === "live_follow") return this.#follow(client, request.session, signal);
    if (request.op !== "live_ask") return this.#control(client, request, signal);
    const isWaiting = request.waitsForIdle && request.after === undefined;
    return isWaiting ? this.#askWhenIdle(client, request, signal) : this.#ask(client, request, signal);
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

  /** Gives a session the time to come back to a daemon that has just started, and to catch up. */
  async #awaitSession(session: string, signal: AbortSignal): Promise<void> {
    const { hub } = this;
    const secondsToReturn = Math.max(0, this.#startedAt + RETURN_LIMIT_MS - performance.now()) / 1000;
    await until(() => hub.linkOf(session), orAfter(signal, secondsToReturn));
    await until(() => !hub.linkOf(session)?.isCatchingUp || undefined, signal);
  }

  async #control(client: DaemonClient, request: LiveControl, signal: AbortSignal): Promise<void> {
    const { hub } = this;
    if (request.op !== "live_share") await this.#awaitSession(request.session, signal);
    if (signal.aborted) return;
    if (request.op === "live_share") hub.share(request.session, request.isShared);
    else if (request.op === "live_prompt") {
      const { op: _, session, ...prompt } = request;
      await hub.prompt(session, prompt);
    } else if (hub.linkOf(request.session)) hub.stop(request.session);
    else {throw new HailError(
        "temporary",
        "that session is not connected, so it was not stopped. See: hail sessions",
      );}
    client.sendLast({ done: true });
  }

  /** Another prompt may come between the end of a turn and this one, which then waits again. */
  async #askWhenIdle(client: DaemonClient, ask: LiveAsk, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(RETRY_MS, signal)) {
      if (this.hub.linkOf(ask.session)?.isWorking) continue;
      try {
        return await this.#ask(client, ask, signal);
      } catch (error) {
        if (!(error instanceof SessionBusy)) throw error;
      }
    }
  }

  async #ask(client: DaemonClient, ask: LiveAsk, signal: AbortSignal): Promise<void> {
    const { hub } = this;
    const { session, text, request, call, isPersons } = ask;
    if (ask.after === undefined) await this.#awaitSession(session, signal);
    if (signal.aborted) return;
    const { after = cursorBefore(hub.journal, { session }, 0) } = ask;
    const asked = { session, text, request, call, after };
    const turn = new LiveTurn(hub, asked, (progress) => client.send(progress));
    try {
      if (ask.after === undefined) {
        await client.send({ after });
        await hub.prompt(session, { id: request, text, ifBusy: "refuse", isPersons });
      }
      this.#turns.set(client, turn);
      const end = await turn.ended(signal);
      if (end) client.sendLast(end);
      else if (!this.closing.aborted) turn.stop();
    } catch (error) {
      // A prompt that was not confirmed may yet begin, with nobody waiting for it.
      if (!(error instanceof PromptRefused) && !this.closing.aborted) turn.stop();
      throw error;
    } finally {
      this.#turns.delete(client);
    }
  }
}
