import type { Failed } from "../agents/outcome.ts";
import type { Changes } from "../base/changes.ts";
import type { CheckReport } from "../base/check.ts";
import { HailError } from "../base/errors.ts";
import type { OutcomeName } from "../base/outcome.ts";
import { excerpt } from "../base/text/characters.ts";
import type { Usage } from "../base/usage.ts";
import type { Mode } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import type { DriftReport } from "../store/calls.ts";
import { type Admission, admit } from "./admit.ts";
import type { Start } from "./routes.ts";
import { type CallHooks, type FinishedCall, runCall } from "./run_call.ts";
import { warnOfOtherAtWork } from "./workspace/tree_turns.ts";

/** What an agent said. */
export interface Answer {
  readonly agent: string;
  readonly reply: string;
  /** True where the reply is bare JSON that fits the request's schema. */
  readonly isJson: boolean;
  /** False where the reply is the agent's own error, or is not whole. `problem` then says which. */
  readonly ok: boolean;
  readonly outcome: OutcomeName;
  readonly warnings: readonly string[];
  readonly thread: string;
  readonly hop: number;
  /** The mode that it ran in, which is advice inside an advice call whatever was asked for. */
  readonly mode: Mode;
  /** The agent's status lines. Only the person gets them, and they are stored nowhere. */
  readonly footer?: string;
  /** Only the person gets this too. */
  readonly usage?: Usage;
  readonly problem?: string;
  readonly mission?: DriftReport;
  readonly changes?: Changes;
  readonly check?: CheckReport;
}

/** The failure of a call that was admitted. Unless `isRecorded`, `partial` is nowhere else. */
export class CallError extends HailError {
  readonly partial: string;
  readonly outcome: OutcomeName;
  readonly isRecorded: boolean;
  /** True where the agent provably did nothing. */
  readonly didNoWork: boolean;
  readonly mission?: DriftReport;
  readonly changes?: Changes;

  constructor({ error, partial, didNoWork }: Failed, readonly thread: string, call: FinishedCall) {
    super(error.kind, error.message, { cause: error });
    this.partial = partial;
    this.didNoWork = didNoWork;
    this.outcome = call.outcomeName;
    this.isRecorded = call.isRecorded;
    this.mission = call.mission;
    this.changes = call.changes;
  }
}

/** What the agent had said before `error`, if that is the failure of a call. */
export function partialOf(error: unknown): string {
  return error instanceof CallError ? error.partial : "";
}

/** The outcome of a request that ended with `error`, also where no call came of it. */
export function outcomeOfError(error: unknown): OutcomeName {
  if (error instanceof CallError) return error.outcome;
  return error instanceof HailError && error.kind === "interrupted" ? "cancelled" : "failed";
}

export interface AskHooks extends CallHooks {
  /** Called before each agent that the request goes to is started. */
  readonly onStart?: (admission: Admission) => void;
}

/** Runs an admitted call. Moves on to its next route only where the agent provably did nothing. */
export async function runWithFallbacks(
  admission: Admission,
  services: Services,
  options: AskHooks,
): Promise<Answer> {
  const { agent, origin: { sender, thread, hop }, mode } = admission.plan;
  options.onStart?.(admission);
  const call = await runCall(admission, services, options);
  const { outcome, outcomeName, warnings, usage, mission, changes, check } = call;
  if (outcome.kind === "answered") {
    const { reply, problem, footer } = outcome;
    const forPerson = sender === PERSON && { footer, usage };
    const end = { ok: problem === undefined, outcome: outcomeName, problem, warnings, check };
    const isJson = end.ok && admission.plan.request.schema !== undefined;
    return { agent: agent.name, reply, isJson, ...end, thread, hop, mode, mission, changes, ...forPerson };
  }
  const [next, ...others] = admission.fallbacks;
  if (!next || !outcome.didNoWork || options.signal.aborted) throw new CallError(outcome, thread, call);
  services.warn(`moving on from ${agent.name}: ${excerpt(outcome.error.message, 300)}`);
  return await runWithFallbacks(admit([next, ...others], services), services, options);
}

/** Runs the call in this process, and records its outcome. Throws a `HailError` if there is no reply. */
export function asAsk(options: AskHooks): Start<Answer> {
  return async (routes, services) => {
    options.signal.throwIfAborted();
    const admission = admit(routes, services);
    const { askId, plan, awaitsTurn } = admission;
    // It is only a warning, and the admitted call must be run or ended.
    if (!awaitsTurn) await warnOfOtherAtWork(askId, plan, services, options.signal).catch(() => {});
    return await runWithFallbacks(admission, services, options);
  };
}
