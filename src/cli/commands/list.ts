import { missingConfig, NO_AGENTS_YET } from "../../calls/find_agent.ts";
import { ADVICE_REMARKS, adviceEnforcement } from "../../config/advice.ts";
import type { Agent } from "../../config/agent.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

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

export async function run(session: Session, { json }: { json?: boolean }): Promise<void> {
  const config = await session.config();
  if (!config.exists) throw missingConfig(config);
  for (const agent of config.agents.values()) {
    session.terminal.print(json ? agentJson(agent) : agentLine(agent));
  }
  if (config.agents.size === 0 && !json) session.terminal.remark(NO_AGENTS_YET);
}
