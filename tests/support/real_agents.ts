import * as configs from "./agent_configs.ts";
import { type Machine, ROOT } from "./machine.ts";
import { MODEL_KEY, type Script, startModelServer, type Step } from "./model_server.ts";
import { locate } from "./programs.ts";
import { signal, until } from "./waiting.ts";

/** How to set up one agent program, and how its model calls the tools. */
interface RealAgent {
  config(modelUrl: string): configs.Files;
  /** Variables that no config file can stand in for. Each value is a word of sh. */
  env?: Record<string, string>;
  shell(command: string): Step;
  write(path: string, content: string): Step;
  /** A call to a tool of an MCP server. */
  mcp(server: string, tool: string, input: object): Step;
}

const prefixedMcp = (server: string, tool: string, input: object) => ({
  tool: `mcp__${server}__${tool}`,
  input,
});

/** Node would compile a program anew in each fresh home. */
const NODE_CACHE = { NODE_COMPILE_CACHE: `'${ROOT}/.tools/node-cache'` };

const COPILOT_CACHE = `${ROOT}/.tools/copilot-cache`;

export const REAL_AGENTS = {
  claude: {
    config: configs.claudeConfig,
    shell: (command) => ({ tool: "Bash", input: { command } }),
    write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
    mcp: prefixedMcp,
  },
  codex: {
    config: configs.codexConfig,
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
    write: (path, content) => ({
      tool: "exec_command",
      input: {
        cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\nEOF`,
      },
    }),
    mcp: prefixedMcp,
  },
  gemini: {
    config: configs.geminiConfig,
    env: NODE_CACHE,
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    write: (file_path, content) => ({ tool: "write_file", input: { file_path, content } }),
    mcp: (server, tool, input) => ({ tool: `mcp_${server}_${tool}`, input }),
  },
  opencode: {
    config: configs.openCodeConfig,
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
      // A run is too short to earn back what Bun's optimizing compilers cost.
      BUN_JSC_useFTLJIT: "0",
      BUN_JSC_thresholdForOptimizeAfterWarmUp: "20000",
      BUN_JSC_thresholdForOptimizeSoon: "20000",
    },
    shell: (command) => ({ tool: "bash", input: { command, description: "A command" } }),
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    mcp: (server, tool, input) => ({ tool: `${server}_${tool}`, input }),
  },
  copilot: {
    config: configs.copilotConfig,
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: '"$(cat "$HOME/.copilot/model-url")"',
      COPILOT_PROVIDER_API_KEY: MODEL_KEY,
      COPILOT_MODEL: "scripted-model",
      // It would unpack 235 MB into each fresh home, as it still does in hail's sandbox.
      COPILOT_PKG_CACHE_HOME: `"$(mkdir -p '${COPILOT_CACHE}' 2>/dev/null && echo '${COPILOT_CACHE}')"`,
    },
    shell: (command) => ({ tool: "bash", input: { command, description: "A command" } }),
    write: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
    mcp: (server, tool, input) => ({ tool: `${server}-${tool}`, input }),
  },
  pi: {
    config: configs.piConfig,
    env: { PI_OFFLINE: "1", ...NODE_CACHE },
    shell: (command) => ({ tool: "bash", input: { command } }),
    write: (path, content) => ({ tool: "write", input: { path, content } }),
    mcp: prefixedMcp,
  },
  hermes: {
    config: configs.hermesConfig,
    env: { PYTHONPATH: '"$HOME/.hermes/python"', SSL_CERT_FILE: '"$HOME/.hermes/authority.pem"' },
    shell: (command) => ({ tool: "terminal", input: { command } }),
    write: (path, content) => ({ tool: "write_file", input: { path, content } }),
    mcp: prefixedMcp,
  },
  openclaw: {
    config: configs.openClawConfig,
    shell: (command) => ({ tool: "exec", input: { command } }),
    write: (path, content) => ({ tool: "write", input: { path, content } }),
    mcp: (server, tool, args) => ({ tool: "tool_call", input: { id: `${server}__${tool}`, args } }),
  },
} satisfies Record<string, RealAgent>;

export type RealAgentName = keyof typeof REAL_AGENTS;
export const REAL_AGENT_NAMES = Object.keys(REAL_AGENTS) as RealAgentName[];

/** Puts the suite's own copy of the agent on the host's PATH, pointed at a scripted model that ends with the host. */
export function setUpRealAgent(name: RealAgentName, host: Machine, script: Script) {
  const model = startModelServer(script);
  host.defer(() => model[Symbol.asyncDispose]());
  const { config, env = {} }: RealAgent = REAL_AGENTS[name];
  for (const [path, text] of Object.entries(config(model.url))) host.write(path, text);
  const assignments = Object.entries(env).map((pair) => pair.join("=")).join(" ");
  host.script(name, `${assignments} exec '${locate(name)}' "$@"`);
  return model;
}

/** OpenClaw answers only through its gateway, which ends with the host. */
export async function startOpenClawGateway(host: Machine) {
  const gateway = host.spawn("sh", ["-c", "exec openclaw gateway run >gateway.log 2>&1"], {
    limitMs: 1_800_000,
  });
  host.defer(() => signal(-gateway.pid, "SIGKILL"));
  await until(
    "the gateway is ready",
    () => host.has("gateway.log") && host.read("gateway.log").includes("[gateway] ready"),
    300_000,
  );
}

/** A script that takes `steps` in turn, one for each tool result so far, and then says "Done." */
export function inTurn(...steps: Step[]): Script {
  return ({ toolResults }) => steps[toolResults.length] ?? { text: "Done." };
}
