import * as z from "zod";
import { makeCheckpoint, MAX_CONTEXT_CHARACTERS, recover } from "../../missions/planner/checkpoints.ts";
import { readHealth } from "../../missions/planner/health.ts";
import { readStatus } from "../../missions/planner/status.ts";
import type { Tool } from "../tool.ts";
import { ADVICE_TOOLS } from "./advice_tools.ts";
import { DAILY_TOOLS } from "./daily_tools.ts";
import { defineMissionTool } from "./mission_tool.ts";

const project_path = z.string().optional();

export const DESK_TOOLS: readonly Tool[] = [
  defineMissionTool({
    name: "hai_health",
    description: "Check the server, its settings and its owner gate, and optionally a project's folder.",
    effect: "read",
    input: { project_path },
    run: (input, services) => readHealth(services, input.project_path),
  }),
  defineMissionTool({
    name: "hai_status",
    description:
      "Show the active mission and its leases, the lanes, the inbox's size and what awaits the owner.",
    effect: "read",
    input: { project_path },
    run: (input, services) => readStatus(services, input.project_path),
  }),
  defineMissionTool({
    name: "hai_checkpoint",
    description:
      "Record where the work stands, for hai_recover: the lanes, and a project's next step, briefing and state.",
    effect: "records",
    input: {
      note: z.string().optional(),
      project_path,
      resume_context: z.record(z.string(), z.unknown()).optional()
        .describe(`What whoever resumes must know, in at most ${MAX_CONTEXT_CHARACTERS} characters`),
    },
    run: (input, { journal, environment }) => makeCheckpoint(journal(), input, environment),
  }),
  defineMissionTool({
    name: "hai_recover",
    description:
      "Return what a checkpoint recorded, by default the newest, as untrusted data. It restores nothing.",
    effect: "read",
    input: { checkpoint_id: z.string().optional() },
    run: ({ checkpoint_id }, { journal }) => recover(journal(), checkpoint_id),
  }),
  ...DAILY_TOOLS,
  ...ADVICE_TOOLS,
];
