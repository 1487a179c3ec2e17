import type { Services } from "../../calls/services.ts";
import { isCallerVariable } from "../../config/agent_markers.ts";
import { loadConfig } from "../../config/config.ts";
import type { Variables } from "../../config/environment.ts";
import { agentNameProblem } from "../../config/names.ts";
import { HailError } from "../../errors.ts";
import { Hosting } from "../../mcp/host.ts";
import { chooseAddress } from "../../mcp/http/address.ts";
import { serveHttp } from "../../mcp/http/serve_http.ts";
import { bearerToken } from "../../mcp/http/token.ts";
import { toolsIn } from "../../mcp/serve.ts";
import type { McpFlags } from "../catalog/flags.ts";
import { Session } from "../session.ts";

type ServeFlags = McpFlags & { listen?: string; port?: number; allowTailnet?: boolean; tokenEnv?: string };

/** Leaves out who started the server, and the token under any name, such as one that is set for a client. */
function variablesForClients(given: Variables, token: string, identity: string | undefined): Variables {
  const kept = Object.entries(given).filter(([name, value]) =>
    !isCallerVariable(name) && !value?.includes(token)
  );
  return { ...Object.fromEntries(kept), HAIL_SELF: identity };
}

/** Reads the config anew for each call, and gives each of its warnings once. */
function freshServices({ environment, runner, journal, warn }: Session): () => Promise<Services> {
  const warned = new Set<string>();
  return async () => {
    const config = await loadConfig(environment);
    for (const warning of config.warnings) if (!warned.has(warning)) warn(warning);
    config.warnings.forEach((warning) => warned.add(warning));
    return { environment, config, runner, journal, warn, isPersonsFace: false };
  };
}

export async function run({ environment, terminal }: Session, flags: ServeFlags): Promise<void> {
  const { tools: sets = "default", as, tokenEnv } = flags;
  const problem = as !== undefined && agentNameProblem(as);
  if (problem) throw new HailError("usage", `--as "${as}" ${problem}`);
  const tools = toolsIn(sets.split(",").map((name) => name.trim()));
  const address = chooseAddress(flags);
  const token = bearerToken(tokenEnv, environment);

  const variables = variablesForClients(environment.variables, token.value, as);
  const session = new Session({ ...environment, variables }, terminal);
  try {
    await session.interruptible((shutdown) =>
      serveHttp(tools, new Hosting(freshServices(session), shutdown), {
        address,
        token: token.value,
        warn: session.warn,
        onListen(url) {
          terminal.remark(`serving MCP. Clients send the bearer token in ${token.place}. Ctrl-C stops it.`);
          terminal.print(url);
        },
      })
    );
  } finally {
    await session.close();
  }
}
