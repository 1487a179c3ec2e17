import { cannotListen } from "../http/address.ts";
import { pageSettings, turnOffUnusedPage } from "../store/devices.ts";
import { directUrl } from "./page_address.ts";
import type { PageContext } from "./page_context.ts";
import type { PageServer } from "./server.ts";

/** Keeps the listener as the journal says. A daemon whose page is off never loads the server, or the page's files. */
export class PageHost {
  /** Whether a phone is paired, or is about to be. */
  isOn = false;
  problem?: string;
  #server?: PageServer;

  constructor(readonly context: PageContext) {}

  /** Where it listens, if it does. */
  get url(): string | undefined {
    return this.#server && directUrl(this.#server.address);
  }

  async tick(): Promise<void> {
    const { journal, warn } = this.context;
    turnOffUnusedPage(journal);
    const settings = pageSettings(journal);
    this.isOn = settings !== undefined;
    if (this.url !== (settings && directUrl(settings))) await this.close();
    let problem: string | undefined;
    try {
      // Tried at every tick, since a Tailscale address may come up later than the daemon.
      if (settings) this.#server ??= new (await import("./server.ts")).PageServer(settings, this.context);
    } catch (error) {
      problem = cannotListen(settings!, error).message;
      if (problem !== this.problem) warn(`page: ${problem}`);
    }
    this.problem = problem;
    this.#server?.tick();
  }

  async close(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    await server?.close();
  }
}
