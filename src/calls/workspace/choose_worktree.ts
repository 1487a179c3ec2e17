import { usageError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import type { Agent } from "../../config/agent.ts";
import { isWindows } from "../../config/environment.ts";
import type { Origin } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { readAsk } from "../../store/asks.ts";
import { folderOf, type Inherited, projectOf } from "../follow_up.ts";
import type { AskRequest } from "../request.ts";

interface UnplacedCall {
  readonly request: AskRequest;
  readonly agent: Agent;
  readonly origin: Origin;
  readonly ownAsk?: number;
}

/** A worktree by its name, with the folder that it stands in for. It is made when its first call starts. */
export interface ChosenWorktree {
  readonly name: string;
  readonly cwd?: string;
}

/** The worktree that a call runs in: its thread's, or a new one if it asks for that. */
export function chooseWorktree(
  { request, agent, origin, ownAsk }: UnplacedCall,
  inherited: Inherited,
  { journal, environment }: Services,
): ChosenWorktree | undefined {
  const { fixed } = agent.target;
  if (request.worktree && fixed) throw usageError(`${agent.name} ${fixed.ownOptions}. Leave out --worktree.`);
  if (request.worktree && !agent.host && isWindows(environment)) {
    throw usageError("a worktree needs sh, which Windows lacks. Use WSL, or leave out --worktree.");
  }
  const own = ownAsk === undefined ? undefined : readAsk(journal(), ownAsk);
  if (own?.worktree && own.agent === agent.name) return { name: own.worktree, cwd: own.folder };
  if (inherited.worktree) {
    const { worktree: name, cwd } = inherited;
    if (request.cwd === undefined || folderOf(agent, request.cwd, environment) === cwd) return { name, cwd };
    throw usageError(`this thread works in a worktree of ${cwd}. Leave out --cwd, or start a new thread.`);
  }
  if (request.worktree) {
    return { name: `${agent.name.replace(/[^\w-]/g, "-")}-${randomHex(8)}`, cwd: request.cwd };
  }
  // A mission would send the agents that are consulted to the project itself.
  const parent = origin.lease && origin.parent !== undefined ? readAsk(journal(), origin.parent) : undefined;
  return parent?.worktree && parent.host === agent.host && !fixed
    ? { name: parent.worktree, cwd: parent.folder }
    : undefined;
}

/** Whether a far folder is in a git project shows only there. */
export function checkHasProject({ agent, request }: UnplacedCall, folder = ""): void {
  if (!request.worktree || !agent.target.startsHere || statOrNothing(`${projectOf(folder)}/.git`)) return;
  throw usageError(
    `${folder} is not in a git repository. Name a project with --cwd, or leave out --worktree.`,
  );
}
