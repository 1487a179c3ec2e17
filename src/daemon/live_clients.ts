import { orAfter, until, Wakeup } from "../base/async.ts";
import { asHailError } from "../base/errors.ts";
import type { JsonObject } from "../base/text/json.ts";
import type { Connection } from "../ipc/connection.ts";
import type { LiveHub } from "../live/hub.ts";
import { PromptRefused } from "../live/link.ts";
import { lastSeq } from "../live/records.ts";
import { RETURN_LIMIT_MS, Turn } from "../live/turn.ts";

/** What the daemon does for `hail attach`, and for an ask of a live session. */
export class LiveClients {
  readonly #startedAt = performance.now();
  readonly #turns = new Map<Connection, Turn>();
  #followers = 0;

  constructor(readonly hub: LiveHub, readonly closing: AbortSignal) {}

  get isBusy(): boolean {
    return this.#turns.size + this.#followers > 0;
  }

  /** False if the request is not about a live session. */
  take({ op, session, text, after }: JsonObject, client: Connection): boolean {
    if (op === "live_stop") this.#turns.get(client)?.stop();
    if (typeof session !== "string") return op === "live_stop";
    const gone = new AbortController();
    client.closed.then(() => gone.abort());
    const signal = AbortSignal.any([gone.signal, this.closing]);
    const work = op === "live_ask" && typeof text === "string"
      ? this.#ask(client, { session, text, after: typeof after === "number" ? after : undefined }, signal)
      : this.#follow(client, session, signal);
    work.catch((thrown) => {
      const { message: error, kind } = asHailError(thrown);
      client.sendLast({ error, kind, isProven: thrown instanceof PromptRefused });
    });
    return true;
  }

  /** Sends the newest state each time that the client has taken the last. */
  async #follow(client: Connection, id: string, signal: AbortSignal): Promise<void> {
    const wakeup = new Wakeup();
    const unwatch = this.hub.watch(({ session }) => session === id && wakeup.ring());
    this.#followers++;
    try {
      for (; !signal.aborted; await wakeup.wait(Infinity, signal)) {
        await client.send({ draft: this.hub.draftOf(id), follows: lastSeq(this.hub.journal, id) });
      }
    } finally {
      this.#followers--;
      unwatch();
    }
  }

  /** With `after`, the prompt went through an earlier daemon, and is only waited for. */
  async #ask(
    client: Connection,
    ask: { session: string; text: string; after?: number },
    signal: AbortSignal,
  ): Promise<void> {
    const { hub } = this;
    const { session, text } = ask;
    if (ask.after === undefined) {
      const secondsToReturn = Math.max(0, this.#startedAt + RETURN_LIMIT_MS - performance.now()) / 1000;
      await until(() => hub.linkOf(session), orAfter(signal, secondsToReturn));
      await until(() => !hub.linkOf(session)?.isCatchingUp || undefined, signal);
    }
    if (signal.aborted) return;
    const { after = lastSeq(hub.journal, session) } = ask;
    const turn = new Turn(hub, session, text, after);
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
