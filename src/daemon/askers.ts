import { deliveriesOf } from "../store/deliveries.ts";
import type { Journal } from "../store/journal.ts";
import { questionProgress } from "../store/questions.ts";
import type { DaemonClient } from "./endpoint.ts";
import type { MessengerWorker } from "./messenger_worker.ts";

/** The clients that wait for a question. Each is told when its question changes, or an answer cannot be heard. */
export class Askers {
  /** With what each was last told. */
  readonly #waiting = new Map<DaemonClient, { readonly question: string; told: string }>();

  constructor(readonly journal: Journal, readonly workers: readonly MessengerWorker[]) {}

  get questions(): string[] {
    return [...this.#waiting.values()].map(({ question }) => question);
  }

  add(client: DaemonClient, question: string): void {
    this.#waiting.set(client, { question, told: "" });
  }

  delete(client: DaemonClient): void {
    this.#waiting.delete(client);
  }

  tick(): void {
    for (const [client, asker] of this.#waiting) {
      const listenerProblems = deliveriesOf(this.journal, asker.question).flatMap(({ transport }) =>
        this.workers.find(({ name }) => name === transport)?.lastingListenerProblem ?? []
      );
      const state = questionProgress(this.journal, asker.question);
      if (state + listenerProblems !== asker.told) client.send({ event: "changed", listenerProblems });
      asker.told = state + listenerProblems;
    }
  }
}
