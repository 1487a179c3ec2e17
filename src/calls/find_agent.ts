import { type ErrorKind, HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import type { Agent } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { LIVE_PREFIX, PERSON } from "../config/names.ts";
import type { Preset } from "../config/preset.ts";
import type { Services } from "../core/services.ts";
import { agentOfPreset, isInstalled, mayAskPresets, presetNamed } from "./askable_agents.ts";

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
  return new UnknownAgent(
    name,
    "config",
    `"${
      excerpt(name, 40)
    }" is not an agent.${hint} Name one first, as in: hail claude "your message". See: hail list`,
  );
}

async function agentOnPath(name: string, { config, environment, warn }: Services): Promise<Agent> {
  const preset = await presetNamed(name, config.presets);
  if (!preset || !isInstalled(preset, environment)) {
    throw config.exists ? unknownAgent(name, config) : notOnPath(name, preset, config);
  }
  if (!config.exists && environment.variables.HAIL_CONFIG) {
    warn(`HAIL_CONFIG names ${config.path}, which does not exist.`);
  }
  return await agentOfPreset(preset, config.presets);
}

function unknownAgent(name: string, config: Config): HailError {
  const hint = didYouMean(name, config.agents.keys()) ||
    (config.presets.names().includes(name) ? ` Add it with: hail add ${name}` : " See: hail list");
  return new UnknownAgent(
    name,
    "not_found",
    `there is no agent "${excerpt(name, 40)}" in ${config.path}.${hint}`,
  );
}

export async function findAgent(name: string, sender: string, services: Services): Promise<Agent> {
  const { config } = services;
  if (name.startsWith(LIVE_PREFIX) && (config.exists || sender === PERSON)) {
    return await (await import("../live/sessions.ts")).liveAgent(name, services.journal(), config);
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
