import { HailError } from "../base/errors.ts";
import { loadConfig } from "../config/config.ts";
import type { Variables } from "../config/environment.ts";
import { agentNameProblem } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import { Session } from "./session.ts";

export function checkIdentityFlag(name: string | undefined): void {
  const problem = name !== undefined && agentNameProblem(name);
  if (problem) throw new HailError("usage", `--as "${name}" ${problem}`);
}

/** Runs a server with its own variables. Its services read the config anew for each call, and warn of each fault once. */
export async function runServer(
  starter: Session,
  { variables, face }: { variables: Variables; face: "mcp" | "http" },
  serve: (services: () => Promise<Services>, shutdown: AbortSignal) => Promise<void>,
): Promise<void> {
  const session = new Session({ ...starter.environment, variables }, starter.terminal);
  const { environment, runner, journal, warn } = session;
  const warned = new Set<string>();
  const services = async (): Promise<Services> => {
    const config = await loadConfig(environment);
    for (const warning of config.warnings) if (!warned.has(warning)) warn(warning);
    config.warnings.forEach((warning) => warned.add(warning));
    return { environment, config, runner, journal, warn, face };
  };
  await session.interruptible((shutdown) => serve(services, shutdown)).finally(() => session.close());
}
