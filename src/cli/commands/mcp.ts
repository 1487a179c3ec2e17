// The commands that serve hail's MCP tools. Help loads this file too, so the server is imported only to be run.

import { usageError } from "../../base/errors.ts";
import { isCallerVariable } from "../../config/agent_markers.ts";
import { loadConfig } from "../../config/config.ts";
import type { Variables } from "../../config/environment.ts";
import { agentNameProblem } from "../../config/names.ts";
import type { Face, Services } from "../../core/services.ts";
import { chooseAddress } from "../../http/address.ts";
import type { Hosting } from "../../mcp/server.ts";
import { EXTENSIONS } from "../../setup/extensions.ts";
import { CONFIG_FLAG, defineCommand, flag, type FlagsOf } from "../command.ts";
import type { CliContext } from "../context.ts";

function checkIdentityFlag(name: string | undefined): void {
  const problem = name !== undefined && agentNameProblem(name);
  if (problem) throw usageError(`--as "${name}" ${problem}`);
}

/** Runs a server in a context of its own. Its services read the config anew for each call, and warn of each fault once. */
async function host(cli: CliContext, face: Face, serve: (hosting: Hosting) => Promise<void>): Promise<void> {
  const { Hosting } = await import("../../mcp/server.ts");
  const warned = new Set<string>();
  const services = async (): Promise<Services> => {
    const config = await loadConfig(cli.environment);
    for (const warning of config.warnings) if (!warned.has(warning)) cli.warn(warning);
    config.warnings.forEach((warning) => warned.add(warning));
    return { ...cli.basics, config, face, extensions: EXTENSIONS };
  };
  await cli.interruptible((shutdown) => serve(new Hosting(services, shutdown))).finally(() => cli.close());
}

export const mcpCommand = defineCommand({
  synopsis: "mcp",
  brief: "Serve hail's tools to an MCP client, over stdio",
  // The server always starts. Each tool is checked when it is called.
  access: "none",
  needs: "network",
  flags: {
    tools: flag.text(
      "sets",
      "Only these, with commas: ask, tasks, council, threads, feeds, human, actions, missions, default, all",
    ),
    config: CONFIG_FLAG,
    as: flag.text("name", "The agent that is calling, unless HAIL_SELF says"),
  },
  async run(cli, { tools: sets = "default", as }) {
    const { environment, terminal } = cli;
    checkIdentityFlag(as);
    const { serve, toolsIn } = await import("../../mcp/serve.ts");
    const tools = await toolsIn(sets);
    if (terminal.isInputTerminal) {
      terminal.remark("serving MCP on stdin and stdout. An MCP client starts this for you.");
    }
    const { serverVariables } = await import("../../setup/install/server_entry.ts");
    const variables = serverVariables(environment.variables, as);
    await host(cli.withVariables(variables), "mcp", (hosting) => serve(tools, hosting));
  },
});

const SERVE_FLAGS = {
  listen: flag.text("address", "A loopback or Tailscale address. The default is 127.0.0.1"),
  port: flag.count("number", "The default is 8765, and 0 picks a free one", 0),
  allowTailnet: flag.switch("Allow a Tailscale address, and there only peers on the tailnet"),
  tokenEnv: flag.text("name", "The variable that holds the bearer token. Without it, hail makes one"),
  tools: flag.text("sets", "Only these, with commas, as for hail mcp"),
  config: CONFIG_FLAG,
  as: flag.text("name", "The agent that every client counts as"),
};

type ServeFlags = FlagsOf<typeof SERVE_FLAGS>;

/** Leaves out who started the server, and the token under any name, such as one that is set for a client. */
function variablesForClients(given: Variables, token: string, identity: string | undefined): Variables {
  const kept = Object.entries(given).filter(([key, text]) =>
    !isCallerVariable(key) && !text?.includes(token)
  );
  return { ...Object.fromEntries(kept), HAIL_SELF: identity };
}

/** HAI-MCP's variables stand in for flags, on a server of its tools. */
function withHaiDefaults(flags: ServeFlags, variables: Variables): ServeFlags {
  if (!/\bmissions\b/.test(flags.tools ?? "")) return flags;
  const { HAI_HTTP_HOST: address, HAI_HTTP_PORT: port, HAI_HTTP_TOKEN: token } = variables;
  if (port && !/^\d+$/.test(port)) {
    throw usageError("HAI_HTTP_PORT is not a port. Set it to a number from 0 to 65535.");
  }
  return {
    ...flags,
    listen: flags.listen ?? (address || undefined),
    port: flags.port ?? (port ? Number(port) : undefined),
    tokenEnv: flags.tokenEnv ?? (token ? "HAI_HTTP_TOKEN" : undefined),
  };
}

export const serveCommand = defineCommand({
  synopsis: "serve",
  brief: "Serve hail's tools to MCP clients, over HTTP",
  access: "all",
  needs: "network",
  flags: SERVE_FLAGS,
  async run(cli, given) {
    const { environment, terminal, warn } = cli;
    const flags = withHaiDefaults(given, environment.variables);
    const { tools: sets = "default", as, tokenEnv } = flags;
    checkIdentityFlag(as);
    const [{ toolsIn }, { serveHttp }, { bearerToken }] = await Promise.all([
      import("../../mcp/serve.ts"),
      import("../../mcp/http/serve_http.ts"),
      import("../../mcp/http/token.ts"),
    ]);
    const tools = await toolsIn(sets);
    const address = chooseAddress(flags);
    const token = bearerToken(tokenEnv, environment);
    const onListen = (url: string): void => {
      terminal.remark(`serving MCP. Clients send the bearer token in ${token.place}. Ctrl-C stops it.`);
      terminal.print(url);
    };
    const variables = variablesForClients(environment.variables, token.value, as);
    const options = { address, token: token.value, warn, onListen };
    await host(cli.withVariables(variables), "http", (hosting) => serveHttp(tools, hosting, options));
  },
});
