import type { Tool } from "../tool.ts";
import { ARTIFACT_TOOLS } from "./artifact_tools.ts";
import { DESK_TOOLS } from "./desk_tools.ts";
import { ENGINE_TOOLS } from "./engine_tools.ts";

export const MISSION_TOOLS: readonly Tool[] = [...DESK_TOOLS, ...ARTIFACT_TOOLS, ...ENGINE_TOOLS];
