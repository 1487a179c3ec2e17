import type { Environment } from "../config/environment.ts";
import type { Runner } from "../runner/runner.ts";
import { connectToDaemon, type DaemonConnection, reachDaemon } from "./client.ts";
import type { DaemonMessage, DaemonRequest } from "./protocol.ts";

/** Keeps a client connected for as long as it waits. A daemon that died is started again, but not one that was stopped. */
export class Subscription {
  /** True from `hail daemon stop` until somebody starts one again. */
  isStopped = false;
  /** Why answers to the watched question cannot be received. */
  listenerProblems: readonly string[] = [];
  #connection?: DaemonConnection;

  /** `request` is sent on each connection. `onNews` is called whenever something may have changed. */
  constructor(
    readonly environment: Environment,
    readonly runner: Runner,
    readonly request: DaemonRequest,
    readonly onNews: () => void,
  ) {}

  /** Throws if a daemon is needed and cannot be started. */
  async renew(signal: AbortSignal): Promise<void> {
    if (this.#connection && !this.#connection.isClosed) return;
    const onMessage = (message: DaemonMessage): void => {
      if (!("event" in message)) return;
      if (message.event === "stopped") this.isStopped = true;
      else this.listenerProblems = message.listenerProblems;
      this.onNews();
    };
    this.#connection = this.isStopped
      ? await connectToDaemon(this.environment, onMessage)
      : await reachDaemon(this.environment, this.runner, onMessage, signal);
    if (!this.#connection) return;
    this.isStopped = false;
    this.#connection.send(this.request);
  }

  close(): void {
    this.#connection?.close();
  }
}
