import { withBudget } from "../agents/job_for.ts";
import type { Trace } from "../agents/readers/reader.ts";
import { type Run, runAgent, type RunAgentOptions } from "../agents/run_agent.ts";
import type { Event } from "../base/event.ts";
import type { Agent } from "../config/agent.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import type { KeptConversation } from "../store/conversations.ts";
import type { Admission } from "./admit.ts";
import { warnOfLeftOut } from "./announce.ts";
import { conversationAfter, firstAttempt, namedConversation, wasReplaced } from "./call_conversation.ts";
import { judgeDenials, remoteWaitRecorder, timeWaitingForPerson } from "./call_permissions.ts";
import { remainingBudget } from "./daily_caps.ts";
import type { KeptCall } from "./kept_call.ts";
import type { Attempt } from "./plan.ts";
import { SteerDelivery } from "./steering/steer_delivery.ts";

interface AttemptOptions extends
  Pick<
    RunAgentOptions,
    "permissions" | "survey" | "splitFooter" | "startedAt" | "signal" | "onText" | "stopFile"
  > {
  readonly kept?: KeptCall;
  readonly addToLog: (event: Event) => void;
  /** Told of the conversation as the program has named it so far. */
  readonly onConversation: (conversation: KeptConversation | undefined) => void;
  readonly onTick: () => void;
}

/** Warns of an answer that was given without the thread's history, or without the cost that a daily cap needs. */
function warnOfGaps(agent: Agent, attempt: Attempt, run: Run, services: Services): void {
  if (run.outcome.kind === "answered" && wasReplaced(agent, attempt, run)) {
    services.warn(
      `${agent.name} had lost its session, so it answered without the thread's history. The next call sends it.`,
    );
  }
  if (
    agent.maxCostPerDay !== undefined && run.trace.usage.cost === undefined &&
    run.outcome.kind === "answered" && !run.outcome.problem
  ) {
    services.warn(`${agent.name} reported no cost, so max_cost_per_day will refuse its next asks.`);
  }
}

/**
 * Runs the call's agent: once more if its conversation was lost, and again to correct a reply that misses the schema.
 * `attempt` is the last one that carried the call's own message.
 */
export async function runAttempts(
  admission: Admission,
  services: Services,
  options: AttemptOptions,
): Promise<{ attempt: Attempt; run: Run }> {
  const { askId, plan } = admission;
  const { agent, fresh, conversationKey } = plan;
  const { kept, permissions, survey, splitFooter, startedAt, signal, stopFile, onText, addToLog, onTick } =
    options;
  const { onConversation } = options;
  const journal = services.journal();
  const { schema } = plan.request;
  const structured = schema &&
    new (await import("./schema/structured_reply.ts")).StructuredReply(plan, schema, services, addToLog);
  const onEvent = structured ? (event: Event): void => structured.add(event) : addToLog;
  const steers = new SteerDelivery(journal, askId, (event) => {
    kept?.stored?.forgetPrompts();
    onEvent(event);
  }, onTick);
  const settled = (attempt: Attempt): Attempt => kept?.nextAttempt(attempt) ?? attempt;
  const tryOnce = async (attempt: Attempt, earlier?: Run): Promise<Run> => {
    warnOfLeftOut(agent, attempt, services);
    const job = withBudget(agent, attempt.job, remainingBudget(journal, agent), earlier?.trace.usage.cost);
    const noteName = ({ conversationId }: Trace): void =>
      onConversation(namedConversation(admission, attempt, conversationId, {}));
    const run = await runAgent(agent, job, {
      keeping: kept?.keeping,
      attachments: attempt.attachments,
      schema,
      runner: services.runner,
      survey,
      given: { slashCommand: plan.slashCommand, extraArguments: plan.settings.extraArguments },
      call: askId,
      isPersons: plan.origin.sender === PERSON,
      waitsForIdle: plan.request.frozen !== undefined,
      splitFooter,
      resumed: attempt.resumed,
      newConversationId: attempt.newConversationId,
      startedAt: earlier?.clockStartedAt ?? startedAt,
      signal,
      onText,
      onEvent(event, trace) {
        noteName(trace);
        onEvent(event);
      },
      onTick(trace) {
        noteName(trace);
        onTick();
      },
      offerSteering: (steer) => steers.deliverNext(steer),
      timeWaitingForPerson(ms) {
        try {
          return timeWaitingForPerson(journal, plan, ms);
        } catch {
          // Without the journal, the deadline holds.
          return 0;
        }
      },
      noteRemoteWait: remoteWaitRecorder(askId, plan, services),
      stopFile,
      permissions: attempt.isReadOnly ? undefined : permissions,
    });
    kept?.checkIsHeld();
    return run;
  };

  let attempt = settled(kept?.stored ? fresh : firstAttempt(plan, services));
  let run = await tryOnce(attempt);
  if (run.isConversationLost) {
    onEvent({ kind: "text", text: "", at: 0 });
    run = await tryOnce(attempt = settled(fresh));
  }
  warnOfGaps(agent, attempt, run, services);
  run = { ...run, outcome: judgeDenials(plan, run, services) };
  if (run.trace.warning) services.warn(`${agent.name} ${run.trace.warning}.`);
  if (structured) {
    const conversation = conversationKey && conversationAfter(admission, attempt, run);
    run = await structured.settle(run, conversation, async (correction, earlier) => {
      const again = await tryOnce(settled(correction), earlier);
      return {
        ...again,
        isConversationLost: again.isConversationLost || wasReplaced(agent, correction, again),
      };
    });
  }
  await steers.finish();
  if (run.outcome.kind === "answered" && run.hasLongerEarlierText) {
    services.warn(
      `${agent.name} wrote more before its last message. Read it with: hail thread ${plan.origin.thread} --steps`,
    );
  }
  return { attempt, run };
}
