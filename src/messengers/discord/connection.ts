// One connection to the gateway. The library speaks the protocol, but is kept from reconnecting: it would do so
// twice a second for ever, and would give up a session after any network error.

import {
  DefaultWebSocketManagerOptions,
  type IContextFetchingStrategy,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";
import * as z from "zod/mini";
import { settlesBefore, settlesWithin } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import { SOCKET_URL } from "./shapes.ts";

export const SESSION = z.object({ sessionId: z.string(), resumeURL: SOCKET_URL, sequence: z.number() });
export type GatewaySession = z.infer<typeof SESSION>;

const HEARTBEAT = 1, RESUME = 6;
/** Any code but 1000 and 1001 leaves the session open to be resumed. */
const CLOSE_AND_KEEP_SESSION = 4200;
/** The close codes for "not identified", "bad sequence number" and "session timed out". */
const SESSION_IS_OVER = [4003, 4007, 4009];
const READY_WITHIN_MS = 20_000;
/** A connection that leaves a heartbeat unanswered for this long is taken to hang. */
const ANSWERED_WITHIN_MS = 4000;
const CLOSED_WITHIN_MS = 500;

export interface ConnectionPlan {
  readonly clock: Clock;
  readonly token: string;
  readonly intents: number;
  readonly url: string;
  /** Without one, a new session is opened. */
  readonly session?: GatewaySession;
  /** If it throws, no identify is sent. */
  beforeIdentify(): void;
  onEvent(name: string, data: unknown, session: GatewaySession | undefined): void;
  /** Every event from before `time`, by `uptime`, has been passed to `onEvent`. */
  onCaughtUp(time: number): void;
  /** Is given, once events flow, the function that makes a round trip for `onCaughtUp`. */
  onReady(check: () => void): void;
}

export interface Disconnection {
  /** Discord's close code, if it was Discord that closed. */
  readonly code?: number;
  /** What is left to resume. */
  readonly session?: GatewaySession;
}

class SingleUseShard extends WebSocketShard {
  readonly #ended = Promise.withResolvers<WebSocketShardDestroyOptions>();
  readonly ended = this.#ended.promise;
  #isOver = false;
  #hasResumed = false;
  /** When each heartbeat that Discord has yet to acknowledge was sent, oldest first. */
  readonly heartbeats: { readonly uptime: number; readonly ms: number }[] = [];

  constructor(strategy: IContextFetchingStrategy, private readonly clock: Clock) {
    super(strategy, 0);
  }

  /** The library calls this whenever it wants to reconnect. */
  override destroy(options: WebSocketShardDestroyOptions = {}): Promise<void> {
    this.#isOver = true;
    this.#ended.resolve(options);
    return Promise.resolve();
  }

  override async send(payload: Parameters<WebSocketShard["send"]>[0]): Promise<void> {
    // Told that it may resume again, the library would do so without a pause.
    if (payload.op === RESUME && this.#hasResumed) await this.destroy();
    this.#hasResumed ||= payload.op === RESUME;
    if (payload.op === HEARTBEAT) {
      this.heartbeats.push({ uptime: this.clock.uptime(), ms: performance.now() });
    }
    if (!this.#isOver) await super.send(payload);
  }

  /** Sends a heartbeat out of turn, unless one is on its way. Ends a connection that hangs, so that it is resumed. */
  check(sequence: number | undefined): void {
    const [oldest] = this.heartbeats;
    if (!oldest) this.send({ op: HEARTBEAT, d: sequence ?? null }).catch(() => this.destroy());
    else if (performance.now() - oldest.ms > ANSWERED_WITHIN_MS) this.destroy();
  }

  async close(): Promise<void> {
    await this.destroy();
    const socket: unknown = Reflect.get(this, "connection");
    // A dead peer never completes the closing handshake.
    await settlesWithin(super.destroy({ code: CLOSE_AND_KEEP_SESSION }), CLOSED_WITHIN_MS);
    // A first heartbeat that falls due during the closing starts the interval after the library has cleared it.
    clearInterval(Reflect.get(this, "heartbeatInterval") as number | undefined);
    // The library leaves alone a socket that is still connecting.
    if (socket instanceof WebSocket && socket.readyState === WebSocket.CONNECTING) socket.close();
  }
}

/** Resolves when the connection has ended for any reason, or `signal` has aborted. */
export async function connect(plan: ConnectionPlan, signal: AbortSignal): Promise<Disconnection> {
  let { session } = plan;
  let code: number | undefined;
  let isReady = false;
  let failure: { readonly error: unknown } | undefined;
  const guarded = (action: () => void): void => {
    try {
      if (!failure) action();
    } catch (error) {
      failure = { error };
      shard.destroy();
    }
  };

  const strategy: IContextFetchingStrategy = {
    options: {
      ...DefaultWebSocketManagerOptions,
      token: plan.token,
      intents: plan.intents,
      shardCount: 1,
      helloTimeout: null,
      readyTimeout: null,
      gatewayInformation: {
        url: plan.url,
        shards: 1,
        session_start_limit: { total: 1, remaining: 1, reset_after: 0, max_concurrency: 1 },
      },
    },
    retrieveSessionInfo: () => session ? { ...session, shardId: 0, shardCount: 1 } : null,
    updateSessionInfo(_, info): void {
      session = SESSION.safeParse(info).data ?? session;
    },
    waitForIdentify: () => Promise.resolve(guarded(plan.beforeIdentify)),
  };

  const shard = new SingleUseShard(strategy, plan.clock);
  const readyTimer = setTimeout(() => shard.destroy(), READY_WITHIN_MS);
  // The close code says all that the error does, but an error with no listener would end the process.
  shard.on(WebSocketShardEvents.Error, () => {});
  shard.once(WebSocketShardEvents.Closed, (closedWith) => code = closedWith);
  shard.on(WebSocketShardEvents.Dispatch, ({ t, d }) => {
    guarded(() => plan.onEvent(t, d, session));
    if (t !== "READY" && t !== "RESUMED") return;
    clearTimeout(readyTimer);
    isReady = true;
    plan.onReady(() => shard.check(session?.sequence));
  });
  shard.on(WebSocketShardEvents.HeartbeatComplete, () => {
    const sent = shard.heartbeats.shift();
    // The library takes a few more turns over an event that came just before the acknowledgement.
    if (sent && isReady) setTimeout(() => guarded(() => plan.onCaughtUp(sent.uptime)));
  });
  shard.connect().catch(() => {});

  const requested = await settlesBefore(shard.ended, signal) ? await shard.ended : {};
  const closeCode = code;
  clearTimeout(readyTimer);
  await shard.close();
  if (failure) throw failure.error;

  // Without a close code, the library asks for a new session only when Discord has called this one invalid.
  const isSessionOver = closeCode === undefined
    ? requested.recover === WebSocketShardDestroyRecovery.Reconnect
    : SESSION_IS_OVER.includes(closeCode);
  return { code: closeCode, session: isSessionOver ? undefined : session };
}
