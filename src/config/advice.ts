import type { Agent } from "./agent.ts";

/** Whether advice mode really keeps the agent from changing things. With a pinned key, the server decides. */
export function adviceEnforcement(agent: Agent): "enforced" | "instruction" | "unknown" {
  if (agent.target.kind === "pinned") return agent.pinnedTo ? "enforced" : "unknown";
  const { advice } = agent.preset;
  const isEnforced = agent.adviceCommand !== undefined || agent.sandbox !== undefined ||
    (advice.isEnforced && [...advice.replace.values()].every((standIn) => agent.settings.has(standIn)));
  return isEnforced ? "enforced" : "instruction";
}

/** Whether the agent can reach hail while it is giving advice. */
export function consultsInAdvice({ sandbox, preset, target, pinnedTo }: Agent): boolean {
  return target.kind === "pinned" ? !pinnedTo : !sandbox && preset.advice.consults;
}

/** What `list` and `doctor` say. */
export const ADVICE_REMARKS = {
  enforced: "advice: enforced",
  instruction: "advice: only an instruction",
  unknown: "advice: unknown (pinned key)",
} as const;
