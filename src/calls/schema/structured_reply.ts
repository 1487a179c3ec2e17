import { failed, type Outcome } from "../../agents/outcome.ts";
import type { Run } from "../../agents/run_agent.ts";
import { asHailError } from "../../base/errors.ts";
import type { Event } from "../../base/event.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { addUsage, type Usage } from "../../base/usage.ts";
import type { Services } from "../../core/services.ts";
import type { KeptConversation } from "../../store/conversations.ts";
import { remainingBudget } from "../daily_caps.ts";
import type { Attempt, Plan } from "../plan.ts";
import { correctionOf } from "./correction.ts";
import { fitReply } from "./fit_reply.ts";

interface Misfit {
  readonly reply: string;
  readonly misfits: readonly string[];
}

/** Runs an attempt within what `earlier` has left of the call's time and money. */
type TryAgain = (attempt: Attempt, earlier: Run) => Promise<Run>;

/** Holds a call's reply to its schema, with one correction. The journal sees both runs as one. */
export class StructuredReply {
  /** The text that the events have given, and how much of it is from before the current run. */
  #text = "";
  #earlierLength = 0;
  #earlierUsage: Usage = {};

  constructor(
    private readonly plan: Plan,
    private readonly schema: JsonObject,
    private readonly services: Services,
    private readonly onEvent: (event: Event) => void,
  ) {}

  /** Takes each event of a run. An ending is held back: if hail were killed, it would pass for the call's answer. */
  add(event: Event): void {
    if (event.kind === "usage") {
      return this.onEvent({ ...event, usage: addUsage(this.#earlierUsage, event.usage) });
    }
    if (event.kind === "ending") return;
    if (event.kind !== "text") return this.onEvent(event);
    if (event.at === undefined) {
      this.#text += event.text;
      return this.onEvent(event);
    }
    this.#text = this.#text.slice(0, this.#earlierLength + event.at) + event.text;
    this.onEvent({ ...event, text: this.#text, at: 0 });
  }

  /** The call's run, with bare JSON as its reply or else with a problem. `conversation` is the one that `first` left. */
  async settle(first: Run, conversation: KeptConversation | undefined, tryAgain: TryAgain): Promise<Run> {
    const run = await this.#fitted(first, conversation, tryAgain);
    const { outcome } = run;
    const problem = outcome.kind === "answered" ? outcome.problem : outcome.error.message;
    const text = problem ?? (outcome.kind === "answered" ? outcome.reply : "");
    this.onEvent({ kind: "ending", isOk: problem === undefined, text });
    return run;
  }

  async #fitted(first: Run, conversation: KeptConversation | undefined, tryAgain: TryAgain): Promise<Run> {
    const { outcome } = first;
    if (outcome.kind !== "answered" || outcome.problem) return first;
    const fit = fitReply(outcome.reply, this.schema);
    if ("json" in fit) return { ...first, outcome: { ...outcome, reply: fit.json } };

    const misfit = { reply: outcome.reply, ...fit };
    // A footer is kept out of the journal only while it is the end of the text.
    if (outcome.footer) this.add({ kind: "text", text: outcome.reply, at: 0 });
    let [run, isInConversation] = [first, conversation !== undefined];
    try {
      run = await this.#correct(misfit, run, conversation, tryAgain);
      if (run.isConversationLost) {
        isInConversation = false;
        run = await this.#correct(misfit, run, undefined, tryAgain);
      }
    } catch (error) {
      run = { ...run, outcome: failed(asHailError(error)) };
    }
    // A conversation that only rewrote the reply knows nothing of the work.
    const conversationId = isInConversation ? run.trace.conversationId ?? conversation?.id : undefined;
    const trace = { ...first.trace, usage: run.trace.usage, hasWorked: true };
    return {
      ...first,
      outcome: this.#judge(misfit, run.outcome, outcome.footer),
      trace: { ...trace, conversationId: conversationId ?? first.trace.conversationId },
    };
  }

  /** Its usage is that of the whole call so far. */
  async #correct(
    misfit: Misfit,
    earlier: Run,
    conversation: KeptConversation | undefined,
    tryAgain: TryAgain,
  ): Promise<Run> {
    const { plan, services } = this;
    const { usage } = earlier.trace;
    if ((remainingBudget(services.journal(), plan.agent) ?? Infinity) <= (usage.cost ?? 0)) {
      throw new Error(`${plan.agent.name} has spent its budget (max_cost_per_day).`);
    }
    const attempt = correctionOf(plan, misfit, conversation, services);
    this.add({ kind: "text", text: "\n\n" });
    [this.#earlierLength, this.#earlierUsage] = [this.#text.length, usage];
    const run = await tryAgain(attempt, earlier);
    const { conversationId } = run.trace;
    return { ...run, trace: { conversationId, usage: addUsage(usage, run.trace.usage) } };
  }

  /** The work is done whatever became of the correction, so no outcome may lose the reply, or invite another try. */
  #judge(first: Misfit, second: Outcome, footer: string | undefined): Outcome {
    const unfit = ({ reply, misfits }: Misfit, remark: string): Outcome => {
      const heading = `the reply of ${this.plan.agent.name} does not fit the schema:`;
      const problem = [heading, ...misfits.map((line) => `- ${line}`), remark].join("\n");
      return { kind: "answered", reply, footer, problem };
    };
    if (second.kind === "failed") {
      const { error } = second;
      if (error.kind === "interrupted" || error.kind === "refused") return failed(error, first.reply);
      return unfit(first, `It got no chance to correct that: ${error.message}`);
    }
    if (second.problem) return unfit(first, `Its correction failed: ${second.problem}`);
    const fit = fitReply(second.reply, this.schema);
    if ("json" in fit) return { ...second, reply: fit.json };
    const where = `hail thread ${this.plan.origin.thread} --steps`;
    return unfit({ reply: second.reply, ...fit }, `This is its second try. The first is in: ${where}`);
  }
}
