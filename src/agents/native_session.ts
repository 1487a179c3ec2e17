import type { Agent } from "../config/agent.ts";
import { placeholdersIn } from "../config/preset.ts";

/** The id goes into a command line, and came out of a program's output. */
export function isSessionId(id: string | undefined): id is string {
  return id !== undefined && /^\w[\w.:@/+=-]{0,199}$/.test(id);
}

/** Whether the user has named one session for all of this agent's actions. */
export function hasFixedSession({ preset: { session }, settings }: Agent, isAdvice: boolean): boolean {
  return !isAdvice && session.fixed.length > 0 &&
    placeholdersIn(session.fixed).every((name) => settings.has(name));
}

/** Whether a thread can go on in the program's own session. */
export function keepsSessions(agent: Agent, isAdvice: boolean): boolean {
  if (agent.target.fixed || hasFixedSession(agent, isAdvice)) return false;
  return agent.parser === "acp" || (agent.command === undefined && agent.preset.session.resume.length > 0);
}
