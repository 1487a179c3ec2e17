import type { Permissions } from "./permissions.ts";

/** The permission prompts of one run that wait for the person. */
export class OpenPrompts {
  /** The given permissions, with an `ask` that is watched. */
  readonly permissions?: Permissions;
  readonly #answers = new Set<Promise<boolean>>();
  readonly #closed = new AbortController();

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

  async #watch(answer: Promise<boolean>): Promise<boolean> {
    this.#answers.add(answer);
    try {
      return await answer;
    } finally {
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
