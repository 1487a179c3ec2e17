// How a call's permission prompts are answered, and what its caller is told of a denial.

import type { Permissions } from "../agents/permissions.ts";
import { passesOnPrompts } from "../config/agent.ts";
import type { Services } from "../core/services.ts";
import type { Plan } from "./plan.ts";

export function permissionsOf(plan: Plan, services: Services): Permissions | undefined {
  const { allowances } = plan.settings;
  const { agent: { name: agent, host }, origin: { thread }, fresh: { job } } = plan;
  const folder = job.cwd ?? (host ? "its home folder" : services.environment.cwd);
  // Anything but the person's yes is a no.
  const ask: Permissions["ask"] = async (prompt, signal) => {
    const { decidePermission } = await import("../decisions/approvals/approval_question.ts");
    const prompter = { agent, thread, host, folder, unanswered: "rejected" } as const;
    return await decidePermission(prompt, prompter, services, signal) === true;
  };
  if (allowances?.includes("full") && plan.agent.parser === "acp") {
    return {
      edits: true,
      ask: () => Promise.resolve(true),
    };
  }
  return allowances &&
    { edits: allowances.includes("edit"), ask: allowances.includes("ask") ? ask : undefined };
}

/** The program may well exit 0 and sound done, so the caller is told what it could not do. */
export function denialWarning({ agent, settings: { allowances } }: Plan, denied: readonly string[]): string {
  const what = `${agent.name} was denied: ${denied.join(", ")}.`;
  if (!allowances) return `${what} This mode is read-only.`;
  if (allowances.includes("ask")) return `${what} The person did not allow it.`;
  const effects = Object.entries({
    edit: !allowances.includes("edit") && "to write in its folder",
    ask: passesOnPrompts(agent) && "to ask you each time",
    full: (agent.preset.permissions.full || agent.parser === "acp") && "to do anything",
  }).filter(([, effect]) => effect);
  if (!effects[0] || allowances.includes("full")) return `${what} Only its own settings can allow that.`;
  const flags = effects.map(([level, effect]) => `--permissions ${level} ${effect}`);
  return `${what} Use ${flags.join(", or ")}. For every call, set permissions = "${
    effects[0][0]
  }" under [agents.${agent.name}].`;
}
