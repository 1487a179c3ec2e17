import { HailError } from "../errors.ts";
import { addMessage, type Masked, masked } from "../journal/messages.ts";
import { excerpt } from "../text/characters.ts";
import { budgetRefusal, dailyCapRefusal, policyRefusal } from "./guards.ts";
import { addToOutbox, wakeMirror } from "./mirror.ts";
import type { Plan } from "./plan.ts";
import type { Routes } from "./routes.ts";
import type { Services } from "./services.ts";

/** A call that has passed the guards and is in the journal. */
export interface Admission {
  readonly askId: number;
  readonly plan: Plan;
  /** The routes to try if this agent turns out to be out of reach. */
  readonly fallbacks: readonly Plan[];
}

function record(
  { journal: open, config }: Services,
  plan: Plan,
  kind: "ask" | "refused",
  text: Masked,
): number {
  const journal = open();
  const { agent, origin } = plan;
  const mode = kind === "ask" ? plan.mode : excerpt(origin.mode, 40);
  const id = addMessage(journal, { ...origin, recipient: agent.name, kind, mode, text });
  const owner = kind === "ask" ? journal.presence.id : null;
  const isMirrored = config.mirror !== undefined;
  journal.run(
    "INSERT INTO calls (ask, parent, owner, is_mirrored) VALUES (?, ?, ?, ?)",
    id,
    origin.parent ?? null,
    owner,
    Number(isMirrored),
  );
  if (isMirrored) {
    const pair = `${origin.sender} → ${agent.name}`;
    const heading = kind === "ask"
      ? `❓ ${pair} · hop ${origin.hop}/${config.policy.maxHops} · ${mode}`
      : `⛔ ${pair}`;
    addToOutbox(journal, { thread: origin.thread, heading, content: id });
  }
  return id;
}

/**
 * Checks the guards and records the ask or its refusal in one transaction, which keeps the budgets exact however
 * many processes ask at once. A refusal is returned, since throwing it would undo an enclosing transaction.
 */
export function tryToAdmit(routes: Routes, text: Masked, services: Services): Admission | HailError {
  const journal = services.journal();
  const { policy } = services.config;
  return journal.transaction(() => {
    const plan = routes.length === 1
      ? routes[0]
      : routes.find(({ agent }) => !dailyCapRefusal(journal, agent)) ?? routes[0];
    const { agent, origin } = plan;
    const refusal = policyRefusal(policy, origin, agent) ??
      budgetRefusal(journal, policy, origin, agent);
    if (!refusal) {
      return {
        askId: record(services, plan, "ask", text),
        plan,
        fallbacks: routes.slice(routes.indexOf(plan) + 1),
      };
    }
    record(services, plan, "refused", masked(refusal.message.replace(/^refused: /, "")));
    return refusal;
  });
}

export function journalText(routes: Routes): Masked {
  return masked(routes[0].message.trim());
}

export function admit(routes: Routes, services: Services): Admission {
  const admission = tryToAdmit(routes, journalText(routes), services);
  wakeMirror(services);
  if (admission instanceof HailError) throw admission;
  return admission;
}
