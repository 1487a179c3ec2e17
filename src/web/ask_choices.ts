// What the page's Ask offers for each agent.

import { HailError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { takesImages } from "../calls/attachments.ts";
import { defaultMode } from "../calls/call_settings.ts";
import { askableAgents } from "../calls/find_agent.ts";
import { folderOf, projectOf } from "../calls/follow_up.ts";
import { type Agent, PERMISSION_LEVELS, permissionsProblem } from "../config/agent.ts";
import { userHome } from "../config/environment.ts";
import { isExecution } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import { loadProject, type Project } from "../config/project.ts";
import { identify } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { listSessions } from "../live/sessions.ts";
import { latestFolders } from "../store/asks.ts";
import type { AgentRow, ProjectRow } from "./ask_wire.ts";

const MOST_LATEST = 12;
const NO_PROJECT: Project = { profiles: new Map() };

/** The services of a person who stands in `folder`, so that its project's settings hold as they do in a terminal. */
export function servicesIn(folder: string, services: Services): Services {
  return { ...services, environment: { ...services.environment, cwd: folder } };
}

/** On the agent's machine: its own, those used lately, those of shared sessions, other agents', and the home folder. */
function foldersFor(agent: Agent, agents: readonly Agent[], { journal, environment }: Services): string[] {
  if (agent.target.fixed) return [];
  const neighbours = agents.filter(({ host, target }) => host === agent.host && !target.fixed);
  const sessions = agent.host ? [] : listSessions(journal()).filter(({ isShared }) => isShared);
  const named = [
    agent.cwd,
    ...latestFolders(journal(), agent.host).slice(0, MOST_LATEST),
    ...sessions.map(({ dir }) => dir),
    ...neighbours.map(({ cwd }) => cwd),
    "~",
  ];
  const folders = new Set(named.flatMap((folder) => folder ? folderOf(agent, folder, environment)! : []));
  return [...folders].filter((folder) => agent.host || statOrNothing(folder)?.isDirectory);
}

/** On the page, an `execute` is only requested until the person approves it. */
function startingMode(agent: Agent, project: Project, services: Services): string {
  const mode = defaultMode(agent, identify({}, services), project);
  return isExecution(mode) ? "execute" : mode;
}

async function projectRow(folder: string, agent: Agent, services: Services): Promise<ProjectRow> {
  if (agent.host) return { folder, mode: startingMode(agent, NO_PROJECT, services), lacksGit: false };
  const { environment } = servicesIn(folder, services);
  // An ask there says what is wrong with the project's file.
  const project = await loadProject(environment, services.config).catch((error) => {
    if (error instanceof HailError) return NO_PROJECT;
    throw error;
  });
  const home = userHome(environment);
  return {
    folder: `${folder}/`.startsWith(`${home}/`) ? `~${folder.slice(home.length)}` : folder,
    mode: startingMode(agent, project, services),
    lacksGit: !statOrNothing(`${projectOf(folder)}/.git`),
  };
}

export async function agentRows(services: Services): Promise<AgentRow[]> {
  const agents = await askableAgents(services.config, services.environment, PERSON);
  return await Promise.all(agents.map(async (agent) => {
    const { name, description, host } = agent;
    const folders = foldersFor(agent, agents, services);
    const levels = PERMISSION_LEVELS.filter((level) => !permissionsProblem(agent, level));
    return {
      name,
      description,
      host,
      projects: await Promise.all(folders.map((folder) => projectRow(folder, agent, services))),
      mode: startingMode(agent, NO_PROJECT, services),
      permissions: [...new Set([agent.permissions, ...levels])],
      takesPhotos: takesImages(agent),
    };
  }));
}
