import { missingConfig, NO_AGENTS_YET } from "../../calls/find_agent.ts";
import { ADVICE_REMARKS, adviceEnforcement, type Agent } from "../../config/agent.ts";
import { callsInLastDay } from "../../store/spending.ts";
import type { StyledLine } from "../drawing/lines.ts";
import { BLANK, INDENT, type Paragraph, prose, remark, sentence } from "../drawing/paragraphs.ts";
import type { Page, ScreenContext } from "../parts.ts";
import { speaker } from "./turns.ts";

const BAR_WIDTH = 10;

function usage(calls: number, cap: number | undefined): StyledLine {
  if (cap === undefined) return [{ text: `calls in 24 h: ${calls}` }];
  const filled = Math.min(BAR_WIDTH, Math.ceil(BAR_WIDTH * calls / cap));
  return [
    { text: `calls in 24 h: ${calls} of ${cap}  ` },
    { text: "█".repeat(filled), color: calls >= cap ? "red" : "green" },
    { text: "░".repeat(BAR_WIDTH - filled), dim: true },
  ];
}

function agentBlock({ journal }: ScreenContext, agent: Agent): Paragraph[] {
  const { name, preset, host = "local", description, maxCallsPerDay } = agent;
  const enforcement = adviceEnforcement(agent);
  return [
    { spans: [speaker(name), { text: `  ${preset.name} · ${host}`, dim: true }] },
    ...description ? prose(description, {}, INDENT) : [],
    ...prose(ADVICE_REMARKS[enforcement], { color: enforcement === "enforced" ? "green" : "yellow" }, INDENT),
    { spans: usage(callsInLastDay(journal, name), maxCallsPerDay), lead: INDENT, hang: INDENT },
    BLANK,
  ];
}

export function agentsPage(screen: ScreenContext): Page {
  return {
    key: ":agents",
    title: "Agents",
    isAside: true,
    content() {
      const { current: config, agents } = screen.config;
      const none = config.exists ? NO_AGENTS_YET : missingConfig(config).message;
      return [
        ...agents.map((agent) => agentBlock(screen, agent)),
        agents.length === 0 ? remark(sentence(none, config)) : [],
        config.warnings.flatMap((warning) => prose(`Warning: ${warning}`, { color: "yellow" })),
      ];
    },
  };
}
