import { HailError } from "../../base/errors.ts";
import { isCallerVariable } from "../../config/agent_markers.ts";
import type { Variables } from "../../config/environment.ts";
import { chooseAddress } from "../../config/listen_address.ts";
import { Hosting } from "../../mcp/host.ts";
import { serveHttp } from "../../mcp/http/serve_http.ts";
import { bearerToken } from "../../mcp/http/token.ts";
import { toolsIn } from "../../mcp/serve.ts";
import type { McpFlags } from "../catalog/flags.ts";
import { checkIdentityFlag, runServer } from "../server_session.ts";
import type { Session } from "../session.ts";

type ServeFlags = McpFlags & { listen?: string; port?: number; allowTailnet?: boolean; tokenEnv?: string };

/** Leaves out who started the server, and the token under any name, such as one that is set for a client. */
function variablesForClients(given: Variables, token: string, identity: string | undefined): Variables {
  const kept = Object.entries(given).filter(([name, value]) =>
    !isCallerVariable(name) && !value?.includes(token)
  );
  return { ...Object.fromEntries(kept), HAIL_SELF: identity };
}

/** HAI-MCP's variables stand in for flags, on a server of its tools. */
function withHaiDefaults(flags: ServeFlags, variables: Variables): ServeFlags {
  if (!/\bmissions\b/.test(flags.tools ?? "")) return flags;
  const { HAI_HTTP_HOST: host, HAI_HTTP_PORT: port, HAI_HTTP_TOKEN: token } = variables;
  if (port && !/^\d+$/.test(port)) {
    throw new HailError("usage", "HAI_HTTP_PORT is not a port. Set it to a number from 0 to 65535.");
  }
  return {
    ...flags,
    listen: flags.listen ?? (host || undefined),
    port: flags.port ?? (port ? Number(port) : undefined),
    tokenEnv: flags.tokenEnv ?? (token ? "HAI_HTTP_TOKEN" : undefined),
  };
}

export async function run(session: Session, given: ServeFlags): Promise<void> {
  const { environment, terminal, warn } = session;
  const flags = withHaiDefaults(given, environment.variables);
  const { tools: sets = "default", as, tokenEnv } = flags;
  checkIdentityFlag(as);
  const tools = await toolsIn(sets);
  const address = chooseAddress(flags);
  const token = bearerToken(tokenEnv, environment);
  const onListen = (url: string): void => {
    terminal.remark(`serving MCP. Clients send the bearer token in ${token.place}. Ctrl-C stops it.`);
    terminal.print(url);
  };
  const variables = variablesForClients(environment.variables, token.value, as);
  await runServer(
    session,
    { variables, face: "http" },
    (services, shutdown) =>
      serveHttp(tools, new Hosting(services, shutdown), { address, token: token.value, warn, onListen }),
  );
}
