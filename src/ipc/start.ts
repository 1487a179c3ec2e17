import { statOrNothing } from "../base/files.ts";
import { isCallerVariable } from "../config/agent_markers.ts";
import { configPath, type Environment, hailHome, userHome } from "../config/environment.ts";
import type { Runner } from "../runner/runner.ts";

/** The same home and config, with nothing that says who started the daemon, or where. */
export function daemonEnvironment(environment: Environment): Environment {
  const kept = Object.entries(environment.variables).filter(([name]) => !isCallerVariable(name));
  const cwd = [userHome(environment)].find(statOrNothing) ?? "/";
  const places = { HAIL_HOME: hailHome(environment), HAIL_CONFIG: configPath(environment), PWD: cwd };
  return { ...environment, variables: { ...Object.fromEntries(kept), ...places }, cwd };
}

/** With `waits`, resolves once a daemon is listening, and throws if this one could not start. */
export function startDaemon(runner: Runner, waits: boolean): Promise<void> {
  return runner.startService(["_daemon"], daemonEnvironment, waits);
}
