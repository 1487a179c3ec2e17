import { callerOf } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { masked } from "../../store/messages.ts";
import type { Admission } from "../admit.ts";
import { createTask, linkCall } from "./records.ts";

/** Calls that run in this process, and that become a task if their caller cannot wait or take all of the reply. */
export class Adoption {
  readonly #admissions: Admission[] = [];
  #task?: string;

  constructor(readonly kind: "ask" | "council", readonly services: Services) {}

  /** The agents that have been started, in order. */
  get agents(): string[] {
    return this.#admissions.map(({ plan }) => plan.agent.name);
  }

  readonly onStart = (admission: Admission): void => {
    this.#admissions.push(admission);
    if (this.#task) linkCall(this.services.journal(), this.#task, admission.askId);
  };

  /** Records the task, and returns its id. At least one call must have started. */
  adopt(): string {
    const { kind, services } = this;
    const journal = services.journal();
    const { origin, request: { message } } = this.#admissions[0]!.plan;
    const agent = kind === "council" ? [...new Set(this.agents)].join(",") : undefined;
    const task = { kind, caller: callerOf(services), origin, message: masked(message.trim()), agent };
    return this.#task = journal.transaction(() => {
      const id = createTask(journal, task);
      for (const { askId } of this.#admissions) linkCall(journal, id, askId);
      return id;
    });
  }
}
