import * as z from "zod";
import { readArtifacts } from "../../missions/artifacts.ts";
import { acceptNextStep, getNextStep, proposeNextStep } from "../../missions/next_step.ts";
import { listOf, type ToolTable } from "../tool.ts";
import { CONTRACT_TOOLS } from "./contract_tools.ts";
import { LEASE_TOOLS } from "./lease_tools.ts";
import { consentIn, defineMissionTool } from "./mission_tool.ts";
import { PLANNER_TOOLS } from "./planner_tools.ts";

const project_path = z.string().describe("The project's folder");

const ARTIFACT_TOOLS: ToolTable = {
  hai_get_next_step: defineMissionTool({
    description: "Reads the next step that the owner has accepted for a project. A proposal does not count.",
    effect: "read",
    input: { project_path },
    run: (input, { environment }) => getNextStep(input.project_path, environment),
  }),
  hai_read_artifacts: defineMissionTool({
    description: "Reads the start of each known file in a project's Projek-Managment folder.",
    effect: "read",
    input: { project_path, max_chars: z.int().default(4000).describe("For each file, from 500 to 20000") },
    run: (input, { environment }) => readArtifacts(input.project_path, input.max_chars, environment),
  }),
  hai_propose_next_step: defineMissionTool({
    description: "Proposes a project's next step, in place of any earlier proposal. The accepted step stays.",
    effect: "records",
    input: { project_path, content: z.string().describe("The step, in Markdown") },
    run: (input, { environment }) => ({
      path: proposeNextStep(input.project_path, input.content, environment),
      canonical: false,
      message: "This is only a proposal. To have the owner accept it, call hai_accept_next_step.",
    }),
  }),
  hai_accept_next_step: defineMissionTool({
    description:
      "Makes the proposal the project's next step, if the owner approves. The first call asks the " +
      "owner and returns owner_gate_required. Repeat it once they have approved, with any code that they give you.",
    effect: "changes",
    input: {
      project_path,
      owner_code: z.string().optional().describe("The code that the owner gave you for this change"),
      reason: z.string().max(10_000).optional(),
      content: z.string().optional().describe("Text to accept instead of the proposal"),
      owner_ack: z.boolean().default(false).catch(false).describe("Counts only where the gate is ack_legacy"),
    },
    run: (input, services, signal) =>
      acceptNextStep({ ...input, projectPath: input.project_path }, consentIn(input), services, signal),
  }),
};

export const MISSION_TOOLS = listOf({
  ...PLANNER_TOOLS,
  ...ARTIFACT_TOOLS,
  ...CONTRACT_TOOLS,
  ...LEASE_TOOLS,
});
