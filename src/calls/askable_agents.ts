// Until the agents file names an agent, the person can ask each preset whose program is on PATH.

import type { Agent } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { type Environment, findProgram } from "../config/environment.ts";
import { InvalidSetting } from "../config/fields.ts";
import { agentNameProblem, PERSON } from "../config/names.ts";
import type { Preset } from "../config/preset.ts";
import type { Presets } from "../config/presets.ts";
import { readAgent } from "../config/read_agent.ts";

export function mayAskPresets({ agents }: Config, caller: string): boolean {
  return agents.size === 0 && caller === PERSON;
}

/** The preset that an agent's name can stand for: one that knows which program to run. */
export async function presetNamed(name: string, presets: Presets): Promise<Preset | undefined> {
  const preset = agentNameProblem(name) ? undefined : await presets.get(name);
  return preset?.isShell ? undefined : preset;
}

export function isInstalled({ defaults }: Preset, environment: Environment): boolean {
  return findProgram(defaults.get("bin")!, environment) !== undefined;
}

/** Throws `InvalidSetting` if the preset needs a setting that has no default. */
export function agentOfPreset({ name }: Preset, presets: Presets): Promise<Agent> {
  return readAgent(name, { preset: name }, { presets, sshReuse: true, warn() {} });
}

/** The presets whose program is on this machine's PATH. Nothing is run. */
export async function findInstalled(presets: Presets, environment: Environment): Promise<Preset[]> {
  const all = await Promise.all(presets.names().map((name) => presetNamed(name, presets)));
  return all.filter((preset): preset is Preset => preset !== undefined && isInstalled(preset, environment));
}

/** The agents that `caller` can ask by name. */
export async function askableAgents(
  config: Config,
  environment: Environment,
  caller: string,
): Promise<Agent[]> {
  if (!mayAskPresets(config, caller)) return [...config.agents.values()];
  const agents: Agent[] = [];
  for (const preset of await findInstalled(config.presets, environment)) {
    try {
      agents.push(await agentOfPreset(preset, config.presets));
    } catch (error) {
      if (!(error instanceof InvalidSetting)) throw error;
    }
  }
  return agents;
}
