import { type ErrorKind, HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import type { Agent } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { type Environment, findProgram, namesOtherConfig } from "../config/environment.ts";
import { InvalidSetting } from "../config/fields.ts";
import { agentNameProblem, LIVE_PREFIX, PERSON } from "../config/names.ts";
import type { Preset } from "../config/preset.ts";
import type { Presets } from "../config/presets.ts";
import { readAgent } from "../config/read_agent.ts";
import { callerOf } from "../core/origin.ts";
import { extensionsOf, type Services } from "../core/services.ts";

export const NO_AGENTS_YET = "no agents yet. Add one with: hail add";

/** A name that is neither an agent's nor a preset's. */
export class UnknownAgent extends HailError {
  constructor(readonly agent: string, kind: ErrorKind, message: string) {
    super(kind, message);
  }
}

export function missingConfig({ path }: Pick<Config, "path">): HailError {
  return new HailError("config", `there is no agents file at ${path}. Run: hail init`);
}

/** Why a name is no agent's, where there is no agents file. */
function notOnPath(name: string, preset: Preset | undefined, config: Config): HailError {
  if (preset) {
    const program = preset.defaults.get("bin");
    return new HailError(
      "config",
      `${program} is not on PATH, and there is no agents file at ${config.path}. Install it, or say where it is with: hail add`,
    );
  }
  const hint = didYouMean(name, config.presets.names());
  const next = 'Name one first, as in: hail claude "your message". See: hail list';
  return new UnknownAgent(name, "config", `"${excerpt(name, 40)}" is not an agent.${hint} ${next}`);
}

/** Until the agents file names an agent, the person can ask each preset whose program is on PATH. */
export function mayAskPresets({ agents }: Config, caller: string): boolean {
  return agents.size === 0 && caller === PERSON;
}

/** The preset that an agent's name can stand for: one that knows which program to run. */
async function presetNamed(name: string, presets: Presets): Promise<Preset | undefined> {
  const preset = agentNameProblem(name) ? undefined : await presets.get(name);
  return preset?.isShell ? undefined : preset;
}

export function isInstalled({ defaults }: Preset, environment: Environment): boolean {
  return findProgram(defaults.get("bin")!, environment) !== undefined;
}

/** Throws `InvalidSetting` if the preset needs a setting that has no default. */
function agentOfPreset({ name }: Preset, presets: Presets): Promise<Agent> {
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

async function agentOnPath(name: string, { config, environment, warn }: Services): Promise<Agent> {
  const preset = await presetNamed(name, config.presets);
  if (!preset || !isInstalled(preset, environment)) {
    throw config.exists ? unknownAgent(name, config) : notOnPath(name, preset, config);
  }
  if (!config.exists && namesOtherConfig(environment)) {
    warn(`HAIL_CONFIG names ${config.path}, which does not exist.`);
  }
  return await agentOfPreset(preset, config.presets);
}

function unknownAgent(name: string, config: Config): HailError {
  const hint = didYouMean(name, config.agents.keys()) ||
    (config.presets.names().includes(name) ? ` Add it with: hail add ${name}` : " See: hail list");
  const message = `there is no agent "${excerpt(name, 40)}" in ${config.path}.${hint}`;
  return new UnknownAgent(name, "not_found", message);
}

export async function findAgent(name: string, sender: string, services: Services): Promise<Agent> {
  const { config } = services;
  if (name.startsWith(LIVE_PREFIX) && (config.exists || sender === PERSON)) {
    return await extensionsOf(services).liveAgent(name, services);
  }
  if (/^[\w.-]+\/[\w.-]+$/.test(name) && !name.startsWith(".")) {
    services.warn(`to ask a live session, write ${LIVE_PREFIX}${name}`);
  }
  if (mayAskPresets(config, sender)) return await agentOnPath(name, services);
  if (!config.exists) throw missingConfig(config);
  const agent = config.agents.get(name);
  if (!agent) throw unknownAgent(name, config);
  return agent;
}

/** The live session that the name stands for, or undefined for any other agent's. Throws as `findAgent` does. */
export async function findLiveAgent(
  name: string | undefined,
  services: Services,
): Promise<Agent | undefined> {
  return name?.startsWith(LIVE_PREFIX) ? await findAgent(name, callerOf(services), services) : undefined;
}
