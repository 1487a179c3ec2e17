// Where herdr-hitl keeps its files.

import { statOrNothing } from "../base/files.ts";
import { absolutePath, type Environment, userHome } from "./environment.ts";

export const HERDR_HITL_FILES = ["config.toml", ".env"] as const;

export function herdrHitlFolder(environment: Environment): string {
  const { HITL_CONFIG_DIR, XDG_CONFIG_HOME } = environment.variables;
  if (HITL_CONFIG_DIR) return absolutePath(HITL_CONFIG_DIR, environment);
  const home = userHome(environment);
  if (Deno.build.os === "darwin") return `${home}/Library/Application Support/herdr-hitl`;
  return `${XDG_CONFIG_HOME || `${home}/.config`}/herdr-hitl`;
}

/** The folder of its away marker, unless HITL_STATE_DIR gives both programs the same one. */
export function herdrHitlStateFolder(environment: Environment): string {
  return `${environment.variables.XDG_STATE_HOME || `${userHome(environment)}/.local/state`}/herdr-hitl`;
}

/** What to tell someone who has no transport in hail, if herdr-hitl has settings. */
export function importAdvice(environment: Environment): string | undefined {
  const folder = herdrHitlFolder(environment);
  return HERDR_HITL_FILES.some((name) => statOrNothing(`${folder}/${name}`))
    ? `${folder} has herdr-hitl's settings. Run: hail import herdr-hitl`
    : undefined;
}
