import type { HailError } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import { addMessage, masked } from "../journal/messages.ts";
import { excerpt } from "../text/characters.ts";
import { budgetRefusal, policyRefusal } from "./guards.ts";
import type { Plan } from "./plan.ts";
import type { Services } from "./services.ts";

export function refusalOf({ agent, origin }: Plan, { config, journal }: Services): HailError | undefined {
  return policyRefusal(config.policy, origin, agent) ??
    budgetRefusal(journal(), config.policy, origin.thread, agent);
}

export function recordRefusal(journal: Journal, { agent, origin }: Plan, refusal: HailError): void {
  journal.transaction(() => {
    const text = masked(refusal.message.replace(/^refused: /, ""));
    const mode = excerpt(origin.mode, 40);
    const id = addMessage(journal, { ...origin, recipient: agent.name, kind: "refused", mode, text });
    journal.run("INSERT INTO calls (ask, parent) VALUES (?, ?)", id, origin.parent ?? null);
  });
}

/**
 * Checks the guards and records the ask in one transaction, which keeps the budgets exact however many
 * processes ask at once. Returns the ask's id, or records the refusal and throws it.
 */
export function admit(plan: Plan, services: Services): number {
  const { agent, origin, mode } = plan;
  const journal = services.journal();
  const text = masked(plan.message.trim());
  const admitted = journal.transaction(() => {
    const refusal = refusalOf(plan, services);
    if (refusal) {
      recordRefusal(journal, plan, refusal);
      return refusal;
    }
    const id = addMessage(journal, { ...origin, recipient: agent.name, kind: "ask", mode, text });
    journal.run(
      "INSERT INTO calls (ask, parent, owner) VALUES (?, ?, ?)",
      id,
      origin.parent ?? null,
      journal.presence.id,
    );
    return id;
  });
  if (typeof admitted === "number") return admitted;
  throw admitted;
}
