// Which of its sender's variables an agent needs to sign in as the same account. A resumed task waits only for those.

import type { Agent } from "../../config/agent.ts";
import { type Environment, userHome } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import type { Task } from "../../store/tasks.ts";

const PROXY = /^(?:HTTPS?|ALL)_PROXY$/i;
/** For a program that can use any provider. */
const ANY_PROVIDER =
  /^(?:ANTHROPIC|OPENAI|OPENROUTER|AZURE|AWS|GOOGLE|GEMINI(?!_CLI)|CLOUD_ML|OLLAMA|GOOSE|CLAUDE_CODE_(?:USE|OAUTH))_|_(?:API_KEY|BASE_URL|API_BASE)$|^HF_TOKEN$/i;
const CLAUDE_CLOUDS = { BEDROCK: /^AWS_/, VERTEX: /^(?:GOOGLE|GCLOUD|CLOUD_ML|VERTEX)_/, FOUNDRY: /^AZURE_/ };

function textOrNone(path: string): string {
  try {
    return Deno.readTextFileSync(path);
  } catch {
    return "";
  }
}

function patternsOf({ preset }: Agent, environment: Environment): RegExp[] {
  const [{ variables }, home] = [environment, userHome(environment)];
  switch (preset.name) {
    case "claude": {
      const settings = textOrNone(`${variables.CLAUDE_CONFIG_DIR || `${home}/.claude`}/settings.json`);
      const clouds = Object.entries(CLAUDE_CLOUDS).filter(([cloud]) =>
        variables[`CLAUDE_CODE_USE_${cloud}`] || settings.includes(`CLAUDE_CODE_USE_${cloud}`)
      );
      return [/^(?:ANTHROPIC|CLAUDE_CODE_(?:USE|OAUTH|CLIENT))_/, ...clouds.map(([, pattern]) => pattern)];
    }
    case "codex": {
      const settings = textOrNone(`${variables.CODEX_HOME || `${home}/.codex`}/config.toml`);
      const keys = [...settings.matchAll(/\benv_key\s*=\s*["'](\w+)/g)].map(([, name]) =>
        RegExp(`^${name}$`)
      );
      return [/^OPENAI_|^CODEX_(?:API_KEY|ACCESS_TOKEN)$/, ...keys];
    }
    case "copilot":
      return [/^COPILOT_(?:PROVIDER_|GITHUB_TOKEN$)|^(?:GH|GITHUB)_TOKEN$|^GH_HOST$/];
    case "gemini":
      return [/^(?:GOOGLE|GEMINI(?!_CLI))_/];
    default:
      return [ANY_PROVIDER];
  }
}

/** The names that any agent which may take the task needs. One on another machine signs in there. */
export function signInVariables(
  { agent: name, skill }: Task,
  { config, environment }: Pick<Services, "config" | "environment">,
): string[] {
  const agents = [...config.agents.values()]
    .filter((agent) => agent.name === name || (skill !== undefined && agent.skills.includes(skill)));
  const local = agents.filter(({ host }) => host === undefined);
  const patterns = agents.length === 0
    ? [PROXY, ANY_PROVIDER]
    : local.flatMap((agent) => [PROXY, ...patternsOf(agent, environment)]);
  const inCommands = local.flatMap(({ command, adviceCommand }) =>
    `${command} ${adviceCommand}`.match(/(?<=\$\{?)\w+/g) ?? []
  );
  return Object.keys(environment.variables)
    .filter((variable) =>
      inCommands.includes(variable) || patterns.some((pattern) => pattern.test(variable))
    );
}
