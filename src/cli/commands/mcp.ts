import type { Services } from "../../calls/services.ts";
import { loadConfig } from "../../config/config.ts";
import { serve, toolsIn } from "../../mcp/serve.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, { tools: sets = "default" }: { tools?: string }): Promise<void> {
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
