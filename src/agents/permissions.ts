/** What the model is told of a no. */
export const DENIAL = "The user did not allow this. Do not try to reach the same result in another way.";

export interface PermissionPrompt {
  readonly tool: string;
  /** All that the tool was given, as text for the person. */
  readonly details: string;
}

export interface Permissions {
  readonly edits: boolean;
  /** Never throws; false on decline, timeout or nobody to ask. Aborting withdraws the question. */
  readonly ask?: (prompt: PermissionPrompt, signal: AbortSignal) => Promise<boolean>;
}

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

  #watch(answer: Promise<boolean>): Promise<boolean> {
    this.#answers.add(answer);
    return answer.finally(() => this.#answers.delete(answer));
  }

  /** Resolves once no question is left for the person to answer in vain. */
  async withdraw(): Promise<void> {
    if (!this.permissions?.ask) return;
    this.#closed.abort();
    await Promise.allSettled(this.#answers);
  }
}
