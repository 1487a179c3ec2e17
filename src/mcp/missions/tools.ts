import type { Tool } from "../tool.ts";
import { ARTIFACT_TOOLS } from "./artifact_tools.ts";
import { CONTRACT_TOOLS } from "./contract_tools.ts";
import { LEASE_TOOLS } from "./lease_tools.ts";
import { PLANNER_TOOLS } from "./planner_tools.ts";

export const MISSION_TOOLS: readonly Tool[] = [
  ...PLANNER_TOOLS,
  ...ARTIFACT_TOOLS,
  ...CONTRACT_TOOLS,
  ...LEASE_TOOLS,
];
