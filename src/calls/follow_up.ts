// What a follow-up keeps of the calls before it in its thread.

import { HailError } from "../base/errors.ts";
import { parentFolder, realPathOf, statOrNothing } from "../base/files.ts";
import { excerpt } from "../base/text/characters.ts";
import type { Agent, PermissionLevel } from "../config/agent.ts";
import { absolutePath, type Environment } from "../config/environment.ts";
import { isReadOnly } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import type { Options } from "../config/profiles.ts";
import { agentSign, type Origin } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { lastAsk, lastAskAnywhere, readAsk } from "../store/asks.ts";
import type { AskRequest } from "./request.ts";

/** What a call was asked to use in place of its agent's settings. */
export interface Choices {
  readonly options?: Options;
  readonly timeoutSeconds?: number;
  readonly permissions?: PermissionLevel;
  /** Masked. */
  readonly check?: string;
}

/** What stands in for the parts that a request leaves open. */
export interface Inherited extends Choices {
  readonly mode?: string;
  readonly cwd?: string;
  readonly worktree?: string;
  /** True in a thread of format 7, which recorded no folder to keep. */
  readonly hasLostFolder?: boolean;
}

/** The git work tree that holds the folder, or else the folder. */
export function projectOf(folder: string): string {
  const real = statOrNothing(folder) ? realPathOf(folder) : folder;
  for (let at = real;; at = parentFolder(at)) {
    if (statOrNothing(`${at}/.git`)) return at;
    if (at === parentFolder(at)) return real;
  }
}

/** Where the agent runs. Undefined where its host chooses that. */
export function folderOf(
  agent: Agent,
  cwd: string | undefined,
  environment: Environment,
): string | undefined {
  const chosen = cwd ?? agent.cwd;
  if (agent.host) return chosen;
  return absolutePath(chosen ?? environment.cwd, environment).replace(/(?<=.)(?:\/\.?)+$/, "");
}

/** The thread in which `sender` last asked `agent` from this project, or had it work there. Throws `not_found`. */
export function lastThread(agent: string, sender: string, here: string, services: Services): string {
  const { journal, warn, inform = warn } = services;
  const project = projectOf(here);
  const own = lastAskAnywhere(journal(), sender, { agent, project });
  const newest = lastAskAnywhere(journal(), sender, { project });
  const joining = newest && newest.thread !== own?.thread &&
    `Your latest thread here is with ${newest.agent}. To bring ${agent} into that one: --thread ${newest.thread}`;
  if (own) {
    if (joining) inform(`continuing ${own.thread}. ${joining}`);
    return own.thread;
  }
  const elsewhere = lastAskAnywhere(journal(), sender, { agent });
  const where = elsewhere?.project ? " elsewhere" : ", which is from before hail recorded folders";
  const lines = [
    `you have no thread with ${excerpt(agent, 40)} to continue in ${project}. Leave out --continue.`,
    joining,
    elsewhere && `To go on with your last one${where}: --thread ${elsewhere.thread}`,
  ];
  throw new HailError("not_found", lines.filter(Boolean).join("\n"));
}

/**
 * The person's follow-up keeps all that their last ask of that agent had. An agent that is new to the thread joins its
 * folder and its read-only mode, unless its own settings name others. An agent's ask keeps only what narrows it.
 * `ownAsk` is the ask at hand, if it is recorded.
 */
export function inheritedBy(
  request: AskRequest,
  agent: Agent,
  origin: Origin,
  { journal, environment }: Services,
  ownAsk?: number,
): Inherited {
  if (request.earlierTry) {
    // Later asks may have changed the thread's settings, so a new try has all that a request can name.
    const tried = readAsk(journal(), request.earlierTry.ask);
    const { check }: Choices = JSON.parse(tried?.choices ?? "{}");
    const isThere = tried && !agent.target.fixed && tried.host === agent.host;
    return { check, ...isThere && { worktree: tried.worktree, cwd: tried.folder } };
  }
  const isPerson = origin.sender === PERSON;
  if (isPerson && request.thread === undefined) return {};
  const own = { sender: origin.sender, before: ownAsk };
  const earlier = lastAsk(journal(), origin.thread, { ...own, agent: agent.name }) ??
    lastAsk(journal(), origin.thread, own);
  if (!earlier) return {};
  const canMove = !agent.target.fixed && earlier.host === agent.host;
  const cwd = canMove ? earlier.folder : undefined;
  const worktree = canMove ? earlier.worktree : undefined;
  // A flag that allows writing says that the reading is over.
  const asksToAct = request.yolo || (request.permissions ?? "inherit") !== "inherit";
  const readOnlyMode = isReadOnly(earlier.mode) && !asksToAct ? earlier.mode : undefined;
  const { permissions, check, ...choices }: Choices = JSON.parse(earlier.choices);
  if (earlier.agent !== agent.name) {
    if (!isPerson || !agent.target.getsHistory) return {};
    const place = canMove && !agent.cwd && { cwd, check };
    const isThere = !agent.cwd || folderOf(agent, undefined, environment) === cwd;
    // With --worktree, it gets one of its own, as in a race.
    const joined = isThere && !request.worktree ? worktree : undefined;
    return { ...place, worktree: joined, mode: agent.defaultMode ? undefined : readOnlyMode };
  }
  const mayKeep = isPerson && (permissions !== "full" || !agentSign(environment.variables));
  return {
    ...request.profile === undefined && choices,
    cwd,
    check: canMove ? check : undefined,
    worktree,
    hasLostFolder: canMove && !agent.host && cwd === undefined,
    mode: isPerson && !isReadOnly(earlier.mode) ? earlier.mode : readOnlyMode,
    permissions: mayKeep ? permissions : undefined,
  };
}
