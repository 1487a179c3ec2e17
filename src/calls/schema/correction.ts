import { hasFixedConversation } from "../../agents/conversations.ts";
import { jobFor } from "../../agents/job_for.ts";
import { isReadOnly } from "../../config/modes.ts";
import { contextVariables } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import type { KeptConversation } from "../../store/conversations.ts";
import type { CallSettings } from "../call_settings.ts";
import { extraArgumentsOf } from "../extra_arguments.ts";
import type { Attempt, Plan } from "../plan.ts";
import { composePrompt } from "../prompt.ts";
import { roomBeside } from "../prompt_size.ts";

const NO_MORE_WORK = "Do not do any of the work again, and change nothing.";
const NO_INVENTING = "Invent nothing: if what the schema needs is not there, say that in words.";

function readOnlySettings({ agent, settings }: Plan): CallSettings {
  const { toolsets: _, ...options } = settings.options ?? {};
  const extraArguments = extraArgumentsOf(agent, [], true).words;
  return { ...settings, mode: "advice", allowances: undefined, options, extraArguments };
}

/**
 * Asks for `reply` as JSON that fits. Without a conversation to go on in, the agent gets its reply and not the request,
 * in a read-only mode where it has one, so that it cannot do the work twice. Throws if the agent cannot be given that.
 */
export function correctionOf(
  plan: Plan,
  { reply, misfits }: { reply: string; misfits: readonly string[] },
  resumed: KeptConversation | undefined,
  { config }: Services,
): Attempt {
  const { agent, origin, request: { schema } } = plan;
  const remembers = resumed || agent.live || hasFixedConversation(agent, isReadOnly(plan.mode));
  const settings = remembers || isReadOnly(plan.mode) ? plan.settings : readOnlySettings(plan);
  const task = remembers
    ? "Your last reply does not fit the schema. Give the same answer again, as JSON that fits."
    : "The reply below does not fit the schema. Only rewrite it as JSON that fits.";
  const parts = {
    agent,
    origin,
    mode: settings.mode,
    maxHops: config.policy.maxHops,
    message: [
      `${task} ${NO_MORE_WORK} ${NO_INVENTING}`,
      "What does not fit:",
      ...misfits.map((line) => `- ${line}`),
    ].join("\n"),
    context: remembers ? [] : [{ name: "reply", text: reply }],
    schema,
  };
  roomBeside(parts);
  const prompt = composePrompt(parts);
  const job = jobFor(agent, {
    ...settings,
    prompt,
    isAdvice: isReadOnly(settings.mode),
    hasContext: !remembers,
    conversation: resumed && { id: resumed.id, isNew: false },
    variables: contextVariables(agent.name, origin, settings.mode),
    secretVariables: config.secretVariables,
  });
  return {
    prompt,
    history: { text: "" },
    attachments: [],
    job,
    resumed,
    isReadOnly: settings !== plan.settings,
  };
}
