import { askableAgents } from "../../calls/askable_agents.ts";
import { missingConfig, NO_AGENTS_YET } from "../../calls/find_agent.ts";
import { ADVICE_REMARKS, adviceEnforcement } from "../../config/advice.ts";
import type { Agent } from "../../config/agent.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

const FOUND_ON_PATH = "these are on PATH, for you alone. To let agents ask them too: hail add NAME";

function agentJson(agent: Agent): string {
  return jsonLine({
    name: agent.name,
    preset: agent.preset.name,
    host: agent.host,
    description: agent.description || undefined,
    skills: agent.skills.length > 0 ? agent.skills : undefined,
    cost: agent.cost,
    advice_enforced: adviceEnforcement(agent) === "enforced",
    advice: adviceEnforcement(agent),
    forced_command: agent.forcedCommand,
    max_calls_per_day: agent.maxCallsPerDay,
  });
}

export function agentLine(agent: Agent): string {
  const facts = [
    agent.skills.length > 0 && `skills: ${agent.skills.join(", ")}`,
    `cost: ${agent.cost}`,
    ADVICE_REMARKS[adviceEnforcement(agent)],
  ].filter(Boolean);
  const columns = [agent.name.padEnd(16), agent.preset.name.padEnd(9), (agent.host ?? "local").padEnd(16)];
  return `${columns.join(" ")} ${agent.description.replace(/\s+/g, " ")} [${facts.join("; ")}]`;
}

/** The agents that the caller can ask. Unless `isQuiet`, it remarks if they are not from the agents file. */
export async function listedAgents(session: Session, isQuiet = false): Promise<Agent[]> {
  const config = await session.config();
  const agents = await askableAgents(config, session.environment, session.caller);
  if (agents.length === 0 && !config.exists) throw missingConfig(config);
  if (config.agents.size === 0 && !isQuiet) {
    session.terminal.remark(agents.length === 0 ? NO_AGENTS_YET : FOUND_ON_PATH);
  }
  return agents;
}

export async function run(session: Session, { json }: { json?: boolean }): Promise<void> {
  for (const agent of await listedAgents(session, json)) {
    session.terminal.print(json ? agentJson(agent) : agentLine(agent));
  }
}
