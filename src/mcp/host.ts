import type { Services } from "../core/services.ts";
import type { Host } from "./server.ts";

/** What all the clients of one process share. */
export class Hosting {
  readonly #unfinished = new Set<Promise<unknown>>();

  constructor(readonly services: () => Promise<Services>, readonly shutdown: AbortSignal) {}

  /** The host of a client that has gone once `disconnected` aborts. */
  hostUntil(disconnected: AbortSignal): Host {
    const stayFor = (work: Promise<unknown>): void => {
      const forget = (): boolean => this.#unfinished.delete(work);
      this.#unfinished.add(work);
      work.then(forget, forget);
    };
    return { services: this.services, shutdown: this.shutdown, disconnected, stayFor };
  }

  /** Resolves once no work is left that any host was asked to stay for. */
  async finishWork(): Promise<void> {
    while (this.#unfinished.size > 0) await Promise.allSettled(this.#unfinished);
  }
}
