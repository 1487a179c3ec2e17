import type { Tool } from "../tool.ts";
import { CONTRACT_TOOLS } from "./contract_tools.ts";
import { LEASE_TOOLS } from "./lease_tools.ts";

export const ENGINE_TOOLS: readonly Tool[] = [...CONTRACT_TOOLS, ...LEASE_TOOLS];
