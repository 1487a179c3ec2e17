// The pages that are about no item: the agents, and the keys.

import { missingConfig, NO_AGENTS_YET } from "../../calls/find_agent.ts";
import { ADVICE_REMARKS, adviceEnforcement, type Agent } from "../../config/agent.ts";
import { callsInLastDay } from "../../store/spending.ts";
import type { StyledLine } from "../drawing/lines.ts";
import type { Paragraph } from "../drawing/paragraphs.ts";
import { BLANK, heading, INDENT, labelled, prose, remark, sentence } from "../drawing/paragraphs.ts";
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

const KEY_WIDTH = 15;

const SECTIONS: Record<string, readonly (readonly [keys: string, meaning: string])[]> = {
  "Move": [
    ["h l  0 1 2", "change pane"],
    ["j k", "down, up"],
    ["space b", "a page down, up"],
    ["ctrl-d ctrl-u", "half a page down, up"],
    ["home G", "to the start, the end"],
    ["enter esc", "open, close"],
    ["/", "search every thread"],
  ],
  "Threads": [
    ["n", "start one with any agent"],
    ["r i", "reply to the agent asked last"],
    ["t", "steer the working agent"],
    ["x", "cancel a running reply"],
    ["s", "stop or resume"],
    ["m", "mark all as read"],
    ["d A R", "in Recap: diff, apply, retry"],
  ],
  "Sessions": [
    ["r i", "prompt or steer; tab queues"],
    ["x", "stop the turn"],
    ["S", "share or unshare"],
  ],
  "Questions and approvals": [
    ["w", "open the next one"],
    ["r i", "answer"],
    ["y", "approve, by typing a number"],
    ["d", "decline"],
  ],
  "Write": [
    ["enter", "send"],
    ["ctrl-j", "a new line, as does alt-enter"],
    ["tab shift-tab", "change the mode, the agent"],
    ["ctrl-a ctrl-e", "to the line's start, its end"],
    ["ctrl-w", "delete a word"],
    ["ctrl-u ctrl-k", "delete to the start, the end"],
    ["esc", "keep the text for later"],
  ],
  "Other": [["a", "agents and their calls"], ["g", "refresh"], ["?", "these keys"], ["q", "quit"]],
};

export function helpPage(): Page {
  const blocks = Object.entries(SECTIONS).map(([title, keys]) => [
    heading(title),
    ...keys.map(([key, text]) => labelled(key, KEY_WIDTH, text, { color: "cyan" })),
    BLANK,
  ]);
  return { key: ":help", title: "Keys", isAside: true, content: () => blocks };
}
