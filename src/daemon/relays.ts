import { messageOf } from "../base/errors.ts";
import type { Services } from "../core/services.ts";
import { openQuestions, type Question } from "../store/questions.ts";

/** Passes questions that have no asker on to the machine that has the bot, and follows them there. */
export class Relays {
  /** By the question's id. */
  readonly #passing = new Map<string, Promise<void>>();

  constructor(readonly services: Omit<Services, "config">, readonly closing: AbortSignal) {}

  get isBusy(): boolean {
    return this.#passing.size > 0;
  }

  /** Does nothing if the question is on its way already. `onAfk` is called if the other side says that. */
  passOn(question: Question, onAfk?: () => void): void {
    const { id } = question;
    if (this.#passing.has(id)) return;
    const passing = import("../decisions/relay/client.ts")
      .then((relay) => relay.passOnUnheld(question, this.services, this.closing, onAfk))
      .catch((error) => this.services.warn(`question ${id}: ${messageOf(error)}`));
    this.#passing.set(id, passing.finally(() => this.#passing.delete(id)));
  }

  /** Passes on the questions of owner gates. */
  tick(): void {
    for (const question of openQuestions(this.services.journal())) {
      if (question.kind === "gate" && question.request.relayHost) this.passOn(question);
    }
  }

  async finished(): Promise<void> {
    await Promise.all(this.#passing.values());
  }
}
