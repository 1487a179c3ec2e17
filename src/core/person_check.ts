import { HailError } from "../base/errors.ts";
import { agentMarker } from "../config/agent_markers.ts";
import type { Variables } from "../config/environment.ts";
import { agentInEnvironment } from "./origin.ts";

/** The variable that shows the caller to be an agent, if one does. */
export function agentSign(variables: Variables): string | undefined {
  return agentInEnvironment(variables) ? "HAIL_SELF or HAIL_MODE" : agentMarker(variables);
}

/** Throws unless the caller may be the person. `what` continues "only the person can". */
export function checkIsPerson(variables: Variables, what: string): void {
  const sign = agentSign(variables);
  if (sign) {
    throw new HailError(
      "refused",
      `only the person can ${what}, and ${sign} shows that an agent is calling. Do not retry.`,
    );
  }
}
