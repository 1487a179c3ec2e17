import type { Environment } from "../config/environment.ts";
import { connectToDaemon, type DaemonConnection } from "../ipc/client.ts";

/** The reply that a live session is streaming. Only the daemon has it, until it is finished and becomes an event. */
export class Draft {
  #connection?: DaemonConnection;
  #isConnecting = false;
  #isClosed = false;
  #latest?: { readonly draft: string; readonly follows: number };

  constructor(readonly environment: Environment, readonly session: string, readonly onChange: () => void) {}

  /** What has been written since the event at `cursor`. Connects to the daemon, again if the last one has gone. */
  after(cursor: number): string {
    if (!this.#isConnecting && this.#connection?.isClosed !== false) this.#connect();
    return this.#latest?.follows === cursor ? this.#latest.draft : "";
  }

  async #connect(): Promise<void> {
    this.#isConnecting = true;
    this.#connection = await connectToDaemon(this.environment, (message) => {
      if ("draft" in message) this.#latest = message;
      this.onChange();
    });
    this.#isConnecting = false;
    if (this.#isClosed) this.close();
    else this.#connection?.send({ op: "live_follow", session: this.session });
  }

  close(): void {
    this.#isClosed = true;
    this.#connection?.close();
  }
}
