import type { Tool } from "../tool.ts";

export const ENGINE_TOOLS: readonly Tool[] = [];
