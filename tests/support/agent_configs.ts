// What points each agent at the scripted model, with retries, update checks and telemetry off.

import { stringify as stringifyToml } from "smol-toml";
import { freePort } from "./free_port.ts";
import { fixture } from "./machine.ts";
import { MODEL_KEY } from "./model_server.ts";

/** File contents by path within the home folder. */
export type Files = Record<string, string>;

const json = (value: object) => JSON.stringify(value, null, 2);

export function claudeConfig(modelUrl: string): Files {
  const env = {
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: MODEL_KEY,
    CLAUDE_CODE_MAX_RETRIES: "0",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
  };
  return { ".claude.json": json({ env }) };
}

export function codexConfig(modelUrl: string): Files {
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

export function hermesConfig(modelUrl: string): Files {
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
    // A third of a run goes to collecting garbage, and to reading the system's certificates 14 times.
    ".hermes/python/sitecustomize.py":
      "import atexit, gc\ngc.set_threshold(500_000)\natexit.register(gc.freeze)\n",
    ".hermes/authority.pem": fixture("unused_authority.pem"),
  };
}

export function geminiConfig(modelUrl: string): Files {
  return {
    ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${modelUrl}\nGEMINI_API_KEY=${MODEL_KEY}\n`,
    ".gemini/settings.json": json({
      model: { name: "gemini-2.5-pro" },
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
    }),
  };
}

/** Dollars for a million tokens, at which a scripted answer costs $0.02. */
const PRICES = { input: 1000, output: 2000 };

export function openCodeConfig(modelUrl: string): Files {
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${modelUrl}/v1`, apiKey: MODEL_KEY },
    models: { "scripted-model": { cost: PRICES }, "other-model": {} },
  };
  return {
    ".config/opencode/opencode.json": json({
      model: "scripted/scripted-model",
      share: "disabled",
      provider: { scripted },
    }),
    // Half of a start goes to its built-in list of models, and to an attempt to install its library for plugins.
    ".cache/opencode/models.json": "{}",
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": json({
      packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
    }),
  };
}

/** Copilot takes a model's address only from variables, which its launcher reads from this file. */
export function copilotConfig(modelUrl: string): Files {
  return { ".copilot/model-url": `${modelUrl}/v1` };
}

export function piConfig(modelUrl: string): Files {
  const models = [{ id: "scripted-model", cost: { ...PRICES, cacheRead: 0, cacheWrite: 0 } }, {
    id: "other-model",
  }];
  const scripted = { baseUrl: `${modelUrl}/v1`, api: "openai-completions", apiKey: MODEL_KEY, models };
  return {
    ".pi/agent/models.json": json({ providers: { scripted } }),
    ".pi/agent/settings.json": json({
      defaultProvider: "scripted",
      defaultModel: "scripted-model",
      retry: { enabled: false },
    }),
  };
}

/** Has the agents `main` and `advisor`, which may only read. */
export function openClawConfig(modelUrl: string): Files {
  const model = (id: string) => ({ id, name: id, contextWindow: 128_000, maxTokens: 4096 });
  const models = [model("scripted-model"), model("other-model")];
  const scripted = { baseUrl: `${modelUrl}/v1`, apiKey: MODEL_KEY, api: "openai-completions", models };
  return {
    ".openclaw/openclaw.json": json({
      update: { checkOnStart: false, auto: { enabled: false } },
      telemetry: { enabled: false },
      discovery: { mdns: { mode: "off" } },
      gateway: {
        mode: "local",
        bind: "loopback",
        port: freePort(),
        auth: { mode: "token", token: "made-up-token" },
      },
      models: { providers: { scripted }, catalogRefresh: { enabled: false } },
      agents: {
        defaults: {
          model: { primary: "scripted/scripted-model" },
          heartbeat: { every: "0m" },
          systemAgent: { agentId: "main" },
        },
        ownership: "explicit",
        entries: { main: { workspace: "~/.openclaw/workspace" }, advisor: { tools: { allow: ["read"] } } },
      },
    }),
  };
}
