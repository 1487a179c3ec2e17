import { PLATFORM, variableName } from "../base/platform.ts";
import { absolutePath, type Environment } from "../config/environment.ts";
import { RUNTIME_VARIABLES } from "./self.ts";
import type { Watchdog } from "./watchdog.ts";

/** Lists the runs that a process belongs to, so that it can be found after it has detached itself. */
export const RUN_TAGS = "HAIL_RUN_TAGS";

export interface SpawnContext {
  readonly environment: Environment;
  /** What children inherit. */
  readonly env: Readonly<Record<string, string>>;
  readonly watchdog: Watchdog;
}

/** The variables to hand down: the user's, less hail's secrets and what its runtime added. */
export function inheritedVariables(
  environment: Environment,
  secretNames: readonly string[],
): Record<string, string> {
  const { variables, platform = PLATFORM } = environment;
  const dropped = [
    ...secretNames.map((name) => variableName(name, platform)),
    "DENO_NODE_SHIM_ACTIVE",
    ...Object.keys(RUNTIME_VARIABLES),
  ];
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(variables)) {
    if (value !== undefined && !dropped.includes(name)) env[name] = value;
  }
  // An agent in another folder must still meet the same guards and journal.
  for (const name of ["HAIL_HOME", "HAIL_CONFIG", "HAI_OWNER_HOME"]) {
    if (env[name]) env[name] = absolutePath(env[name], environment);
  }
  // Where Node is missing, Deno puts itself on PATH as `node`. An agent must get the real one or none.
  const shim = platform === "windows" ? /^[^;]*node_compat_bin;?/ : /^[^:]*node_compat_bin:?/;
  if (variables.DENO_NODE_SHIM_ACTIVE && env.PATH) env.PATH = env.PATH.replace(shim, "");
  return env;
}

/** For a process that must outlive the run that started it: a worker, or a shared SSH connection. */
export function untagged(env: Readonly<Record<string, string>>): Record<string, string> {
  const { [RUN_TAGS]: _, ...rest } = env;
  return rest;
}
