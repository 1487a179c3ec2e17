import type { PromptRefusal, SessionReports } from "../driver.ts";

/** The prompts that a program has been sent, and has neither taken nor refused yet. */
export class PendingVerdicts {
  readonly #pending = new Map<string, PromiseWithResolvers<PromptRefusal | undefined>>();

  constructor(readonly reports: Pick<SessionReports, "promptFailed">) {}

  /** Settles as `SessionDriver.prompt` must. */
  expect(id: string): Promise<PromptRefusal | undefined> {
    const verdict = Promise.withResolvers<PromptRefusal | undefined>();
    this.#pending.set(id, verdict);
    return verdict.promise;
  }

  /** A refusal may follow an acceptance, since a program does not always know at once that it cannot run a prompt. */
  settle(id: string, refusal: PromptRefusal | undefined): void {
    const verdict = this.#pending.get(id);
    this.#pending.delete(id);
    if (verdict) verdict.resolve(refusal);
    else if (refusal) this.reports.promptFailed(id, refusal.reason);
  }

  /** For a prompt whose verdict nobody waits for any more. */
  forget(id: string): void {
    this.#pending.delete(id);
  }

  /** For the end of the connection, after which no verdict can come. */
  abandon(): void {
    for (const { reject } of this.#pending.values()) reject(new Error("its connection has ended"));
    this.#pending.clear();
  }
}
