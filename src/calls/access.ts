import type { Policy } from "../config/policy.ts";
import { refusal } from "./guards.ts";

const LEVELS = ["none", "read", "all"];

/** Throws unless `cli_access` lets an agent do `what`, which needs the given level. */
export function checkAccess({ cliAccess }: Policy, needed: Policy["cliAccess"], what: string): void {
  if (LEVELS.indexOf(cliAccess) >= LEVELS.indexOf(needed)) return;
  throw refusal(`cli_access is "${cliAccess}", so an agent may not use ${what}.`);
}
