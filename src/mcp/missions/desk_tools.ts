import type { Tool } from "../tool.ts";
import { ADVICE_TOOLS } from "./advice_tools.ts";
import { DAILY_TOOLS } from "./daily_tools.ts";

export const DESK_TOOLS: readonly Tool[] = [...DAILY_TOOLS, ...ADVICE_TOOLS];
