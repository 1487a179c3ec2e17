import type { Outcome } from "../agents/outcome.ts";
import { runAgent } from "../agents/run_agent.ts";
import { HailError, messageOf } from "../errors.ts";
import { masked } from "../journal/messages.ts";
import { admit } from "./admit.ts";
import { findAgent } from "./find_agent.ts";
import { closeAbandonedCalls, closeCall, savePartial, withPartial } from "./open_calls.ts";
import { identify } from "./origin.ts";
import { type Plan, planCall } from "./plan.ts";
import type { AskRequest } from "./request.ts";
import type { Services } from "./services.ts";

/** What an agent said. */
export interface Answer {
  readonly agent: string;
  readonly reply: string;
  /** False where the reply is the agent's own error, or is not whole. `problem` then says which. */
  readonly ok: boolean;
  readonly thread: string;
  readonly hop: number;
  /** The agent's status lines. They are for the person, and are stored nowhere. */
  readonly footer?: string;
  readonly problem?: string;
}

export interface AskOptions {
  /** Aborting ends the agent. The reason, best a `HailError`, becomes the ask's outcome. */
  readonly signal: AbortSignal;
  readonly onText?: (text: string) => void;
}

function recordOutcome(askId: number, outcome: Outcome, { journal, warn }: Services): void {
  const text = outcome.kind === "answered"
    ? outcome.reply
    : withPartial(outcome.error.message, outcome.partial);
  const kind = outcome.kind === "answered" && outcome.problem === undefined ? "reply" : "error";
  try {
    closeCall(journal(), askId, kind, masked(text));
  } catch (error) {
    // The work is done and paid for, so the caller gets it even if the journal does not.
    warn(`the outcome was not recorded: ${messageOf(error)}`);
  }
}

async function perform(plan: Plan, services: Services, { signal, onText }: AskOptions): Promise<Outcome> {
  const journal = services.journal();
  closeAbandonedCalls(journal);
  const askId = admit(plan, services);
  const onTick = (partial: string | undefined): void => {
    try {
      if (partial) savePartial(journal, askId, partial);
    } catch {
      // A missed copy matters only if hail is killed, and recording the outcome reports a lasting fault.
    }
  };
  const outcome = await runAgent(plan.agent, plan.job, { runner: services.runner, signal, onText, onTick });
  recordOutcome(askId, outcome, services);
  return outcome;
}

export async function planAsk(request: AskRequest, services: Services): Promise<Plan> {
  const origin = identify(request, services);
  if (request.agent === undefined) {
    throw new HailError("usage", 'name an agent, as in: hail claude "your message"');
  }
  return planCall(request, await findAgent(request.agent, origin.sender, services), origin, services);
}

/** Asks an agent, and records the ask and its outcome. Throws a `HailError` if there is no reply. */
export async function ask(request: AskRequest, services: Services, options: AskOptions): Promise<Answer> {
  const plan = await planAsk(request, services);
  const { thread, hop } = plan.origin;
  const outcome = await perform(plan, services, options);
  if (outcome.kind === "answered") {
    const { reply, footer, problem } = outcome;
    return { agent: plan.agent.name, reply, ok: problem === undefined, thread, hop, footer, problem };
  }
  const { error, partial } = outcome;
  const kept = partial === "" ? "" : `\nThe reply so far is in the journal: hail thread ${thread}`;
  throw new HailError(error.kind, error.message + kept, { cause: error });
}
