import { serve, toolsIn } from "../../mcp/serve.ts";
import { serverVariables } from "../../setup/install/forwarded.ts";
import type { McpFlags } from "../catalog/flags.ts";
import { checkIdentityFlag, runServer } from "../server_session.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, { tools: sets = "default", as }: McpFlags): Promise<void> {
  const { environment, terminal } = session;
  checkIdentityFlag(as);
  const tools = await toolsIn(sets);
  if (terminal.isInputTerminal) {
    terminal.remark("serving MCP on stdin and stdout. An MCP client starts this for you.");
  }
  const variables = serverVariables(environment.variables, as);
  await runServer(
    session,
    { variables, face: "mcp" },
    (services, shutdown) => serve(tools, services, shutdown),
  );
}
