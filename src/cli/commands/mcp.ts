import type { Services } from "../../calls/services.ts";
import { loadConfig } from "../../config/config.ts";
import { agentNameProblem } from "../../config/names.ts";
import { HailError } from "../../errors.ts";
import { serve, toolsIn } from "../../mcp/serve.ts";
import { serverVariables } from "../../setup/install/forwarded.ts";
import type { McpFlags } from "../catalog/flags.ts";
import { Session } from "../session.ts";

async function serveTools(session: Session, sets: string): Promise<void> {
  const { environment, runner, journal, warn, terminal } = session;
  const tools = toolsIn(sets.split(",").map((name) => name.trim()));
  if (terminal.isInputTerminal) {
    terminal.remark("serving MCP on stdin and stdout. An MCP client starts this for you.");
  }

  const warned = new Set<string>();
  const services = async (): Promise<Services> => {
    const config = await loadConfig(environment);
    for (const warning of config.warnings) if (!warned.has(warning)) warn(warning);
    config.warnings.forEach((warning) => warned.add(warning));
    return { environment, config, runner, journal, warn, isPersonsFace: false };
  };
  await session.interruptible((signal) => serve(tools, services, signal));
}

export async function run(
  { environment, terminal }: Session,
  { tools = "default", as }: McpFlags,
): Promise<void> {
  const problem = as !== undefined && agentNameProblem(as);
  if (problem) throw new HailError("usage", `--as "${as}" ${problem}`);
  const session = new Session(
    { ...environment, variables: serverVariables(environment.variables, as) },
    terminal,
  );
  try {
    await serveTools(session, tools);
  } finally {
    await session.close();
  }
}
