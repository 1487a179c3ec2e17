import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify as stringifyToml } from "smol-toml";
import { MODEL_KEY } from "./model_server.ts";

export type RealAgentName = "claude" | "codex" | "hermes";

/** File contents by path within the home folder. */
type Files = Record<string, string>;

/** Where `scripts/install-test-programs` puts the suite's own copy of an agent. */
export function realAgentPath(name: RealAgentName): string {
  return fileURLToPath(new URL(`../../.tools/agents/bin/${name}`, import.meta.url));
}

/**
 * Points an agent at the model server by writing its config into a fresh `home`, with retries, update checks
 * and telemetry off. Returns the variables it needs besides HOME and PATH: none, for the pinned versions.
 * To register an MCP server, add to these files rather than replacing them.
 */
export async function configureRealAgent(
  name: RealAgentName,
  home: string,
  modelUrl: string,
): Promise<Record<string, string>> {
  const filesFor = { claude: claudeConfig, codex: codexConfig, hermes: hermesConfig }[name];
  for (const [pathInHome, text] of Object.entries(filesFor(modelUrl))) {
    const path = join(home, pathInHome);
    await Deno.mkdir(dirname(path), { recursive: true });
    await Deno.writeTextFile(path, text);
  }
  return {};
}

function claudeConfig(modelUrl: string): Files {
  const env = {
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: MODEL_KEY,
    CLAUDE_CODE_MAX_RETRIES: "0",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
  };
  // `--restricted` ignores `env` in .claude/settings.json but honours it here.
  return { ".claude.json": JSON.stringify({ env }, null, 2) };
}

function codexConfig(modelUrl: string): Files {
  const text = stringifyToml({
    model: "scripted-model",
    model_provider: "scripted",
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    features: { plugins: false },
    model_providers: {
      scripted: {
        name: "Scripted model",
        base_url: `${modelUrl}/v1`,
        wire_api: "responses",
        experimental_bearer_token: MODEL_KEY,
        request_max_retries: 0,
        stream_max_retries: 0,
      },
    },
  });
  return { ".codex/config.toml": text };
}

function hermesConfig(modelUrl: string): Files {
  const text = `model:
  provider: custom
  base_url: ${modelUrl}/v1
  api_key: ${MODEL_KEY}
  default: scripted-model
  context_length: 128000
agent:
  api_max_retries: 1
approvals:
  timeout: 1 # Seconds that a risky command waits for an answer nobody can give.
auxiliary:
  title_generation:
    enabled: false
model_catalog:
  enabled: false
security:
  tirith_enabled: false
  allow_lazy_installs: false
`;
  return {
    ".hermes/config.yaml": text,
    ".hermes/.env": "HERMES_STREAM_RETRIES=0\n",
    // No setting turns off the update check or the download of model metadata, but a fresh cache does.
    ".hermes/.update_check": JSON.stringify({ ts: Date.now() / 1000, behind: 0, rev: null, ver: "0.19.0" }),
    ".hermes/models_dev_cache.json": JSON.stringify({ scripted: { models: {} } }),
  };
}
