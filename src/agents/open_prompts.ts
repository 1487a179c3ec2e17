import type { Permissions } from "./permissions.ts";

/** The permission prompts of one run that wait for the person, and how long the run has waited for them. */
export class OpenPrompts {
  /** The given permissions, with an `ask` that is watched. */
  readonly permissions?: Permissions;
  readonly #answers = new Set<Promise<boolean>>();
  readonly #closed = new AbortController();
  #earlierMs = 0;
  #waitingSince = 0;

  constructor(given: Permissions | undefined) {
    const ask = given?.ask;
    this.permissions = ask
      ? {
        ...given,
        ask: (prompt, signal) => this.#watch(ask(prompt, AbortSignal.any([signal, this.#closed.signal]))),
      }
      : given;
  }

  get isWaiting(): boolean {
    return this.#answers.size > 0;
  }

  /** Prompts that overlap count once. */
  get waitedMs(): number {
    return this.#earlierMs + (this.isWaiting ? performance.now() - this.#waitingSince : 0);
  }

  async #watch(answer: Promise<boolean>): Promise<boolean> {
    if (!this.isWaiting) this.#waitingSince = performance.now();
    this.#answers.add(answer);
    try {
      return await answer;
    } finally {
      if (this.#answers.size === 1) this.#earlierMs = this.waitedMs;
      this.#answers.delete(answer);
    }
  }

  /** Resolves once no question is left for the person to answer in vain. */
  async withdraw(): Promise<void> {
    if (!this.permissions?.ask) return;
    this.#closed.abort();
    await Promise.allSettled(this.#answers);
  }
}
