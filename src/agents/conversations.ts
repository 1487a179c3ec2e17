import type { Agent } from "../config/agent.ts";
import { placeholdersIn } from "../config/preset.ts";

/** Whether `id` is safe to use. It goes into a command line, and came out of a program's output. */
export function isConversationId(id: string | undefined): id is string {
  return id !== undefined && /^\w[\w.:@/+=-]{0,199}$/.test(id);
}

/** Whether the user has named one conversation for all of this agent's actions. */
export function hasFixedConversation({ preset: { session }, settings }: Agent, isAdvice: boolean): boolean {
  return !isAdvice && session.fixed.length > 0 &&
    placeholdersIn(session.fixed).every((name) => settings.has(name));
}

/** Whether a thread can go on in the program's own conversation. */
export function keepsConversations(agent: Agent, isAdvice: boolean): boolean {
  if (agent.target.fixed || hasFixedConversation(agent, isAdvice)) return false;
  const { isDialogue, session } = agent.preset;
  return agent.parser === "acp" || (agent.command === undefined && (isDialogue || session.resume.length > 0));
}
