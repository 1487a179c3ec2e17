// What an agent may do with hail. The person may do anything.

import { refusal } from "../base/errors.ts";
import { PERSON } from "../config/names.ts";
import { type Access, ACCESS_LEVELS } from "../config/policy.ts";
import { callerOf, isStartedByHail } from "../core/origin.ts";
import type { Services } from "../core/services.ts";

type AccessServices = Pick<Services, "config" | "environment" | "face" | "journal">;

/** Why the caller lacks that level, if it does. Continues with what it may not do. */
function whyLacking(needed: Access, services: AccessServices): string | undefined {
  if (callerOf(services) === PERSON) return undefined;
  // --on brings the level that the caller has on its own machine. It can only take rights away.
  const brought = ACCESS_LEVELS.findIndex((level) => level === services.environment.variables.HAIL_ACCESS);
  if (brought >= 0 && brought < ACCESS_LEVELS.indexOf(needed)) {
    return `an agent with the access "${ACCESS_LEVELS[brought]}" on its own machine may not`;
  }
  const { cliAccess } = services.config.policy;
  if (cliAccess === undefined) {
    return needed === "all" && isStartedByHail(services) ? "an agent that hail started may not" : undefined;
  }
  return ACCESS_LEVELS.indexOf(cliAccess) < ACCESS_LEVELS.indexOf(needed)
    ? `cli_access is "${cliAccess}", so an agent may not`
    : undefined;
}

/** The highest level that the caller has. */
export function accessOf(services: AccessServices): Access {
  return ACCESS_LEVELS.findLast((level) => !whyLacking(level, services)) ?? "none";
}

/** Throws unless the caller may use `what`, which needs the given level. */
export function checkAccess(services: AccessServices, needed: Access, what: string): void {
  const why = whyLacking(needed, services);
  if (why) throw refusal(`${why} use ${what}.`);
}

/** Throws unless the caller may end `what`, which `starter` began. Another's work needs the level `all`. */
export function checkMayEnd(services: AccessServices, starter: string | undefined, what: string): void {
  const why = starter === callerOf(services) ? undefined : whyLacking("all", services);
  if (why) throw refusal(`${why} end or change ${what}, which is not its own. Ask the person.`);
}
