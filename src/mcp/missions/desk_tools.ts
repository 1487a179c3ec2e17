import type { Tool } from "../tool.ts";

export const DESK_TOOLS: readonly Tool[] = [];
