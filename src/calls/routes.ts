import { HailError, usageError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { type Agent, COSTS } from "../config/agent.ts";
import { absolutePath } from "../config/environment.ts";
import { isReadOnly, isRequestMode } from "../config/modes.ts";
import { LIVE_PREFIX } from "../config/names.ts";
import { loadProject, type Project } from "../config/project.ts";
import { identify, type Origin, originToward, withWholeThreadId } from "../core/origin.ts";
import { extensionsOf, type Services } from "../core/services.ts";
import { callSettingsOf, defaultMode } from "./call_settings.ts";
import { askableAgents, findAgent, findLiveAgent, missingConfig } from "./find_agent.ts";
import { inheritedBy, lastThread } from "./follow_up.ts";
import { type CallRequest, checkIsSameAgent } from "./frozen_call.ts";
import { pairRefusal } from "./guards.ts";
import { type Call, commandShown, type Plan, planCall } from "./plan.ts";
import { checkRequestSize } from "./prompt_size.ts";
import type { AskRequest } from "./request.ts";
import { chooseWorktree, type ChosenWorktree } from "./workspace/choose_worktree.ts";

/** The calls that could serve a request, best first. */
export type Routes = readonly [Plan, ...Plan[]];

/** Has the guards admit a call by one of its routes, and runs it: as an ask, as a task, or as a typed prompt. */
export type Start<T> = (routes: Routes, services: Services) => Promise<T>;

function agentsWithSkill(skill: string, origin: Origin, { config }: Services): Agent[] {
  if (!config.exists) throw missingConfig(config);
  const all = [...config.agents.values()];
  const able = all.filter(({ skills }) => skills.includes(skill));
  const allowed = able.filter((agent) => !pairRefusal(config.policy, origin, agent));
  if (allowed.length === 0) {
    const whom = able.length > 0 ? `that ${origin.sender} may ask ` : "";
    const hint = (able.length === 0 && didYouMean(skill, all.flatMap(({ skills }) => skills))) ||
      " See: hail list";
    throw new HailError("not_found", `no agent ${whom}has the skill "${excerpt(skill, 40)}".${hint}`);
  }
  return allowed.sort((a, b) => COSTS.indexOf(a.cost) - COSTS.indexOf(b.cost) || (a.name < b.name ? -1 : 1));
}

/** Gives a call its mode and settings. */
function withSettings(
  call: Omit<Call, "settings">,
  project: Project,
  services: Services,
  worktree?: ChosenWorktree,
): Call {
  const { request, agent, origin: given, assignment, inherited = {} } = call;
  checkRequestSize(request, agent, project, services.config);
  const mode = request.mode ?? inherited.mode ?? defaultMode(agent, given, project);
  const isHeldBack = assignment?.mayWrite === false && isRequestMode(mode) && !isReadOnly(mode);
  const origin = { ...given, mode: isHeldBack ? "advice" : mode };
  const settings = callSettingsOf(request, inherited, agent, origin, project, services);
  const underMission = assignment && {
    mission: assignment.mission,
    cwd: assignment.cwd,
    ...(isHeldBack && { remark: "the contract does not allow writing, so this call is in advice mode." }),
  };
  return {
    ...call,
    inherited,
    maxChars: project.maxChars,
    origin,
    settings: {
      ...settings,
      ...worktree && { worktree: worktree.name, cwd: worktree.cwd ?? settings.cwd },
      ...underMission,
    },
  };
}

/** Leaves out the agents that cannot take the request as it is, unless none can. */
export async function planRoutes(
  request: CallRequest,
  origin: Origin,
  services: Services,
  ownAsk?: number,
): Promise<Routes> {
  const { frozen } = request;
  const assign = request.mission || origin.lease ? await extensionsOf(services).missions() : undefined;
  const { cwd = request.cwd, mission: approved } = frozen?.settings ?? {};
  const criteria = request.mission?.criteria;
  const askable = request.attachments?.length
    ? await askableAgents(services.config, services.environment, origin.sender)
    : [];
  const callTo = (agent: Agent, worktree?: { readonly cwd?: string }): Omit<Call, "settings"> => {
    const place = { cwd: worktree?.cwd ?? cwd, isInWorktree: worktree !== undefined };
    const assignment = assign?.({ agent, origin, ownAsk, ...place, criteria, approved }, services);
    return { request, agent, origin, askable, assignment, ownAsk };
  };
  if (frozen) {
    const agent = await findAgent(frozen.agent, origin.sender, services);
    const plan = planCall({
      ...callTo(agent, frozen.settings.worktree ? frozen.settings : undefined),
      settings: frozen.settings,
    }, services);
    checkIsSameAgent(plan.agent, commandShown(plan), frozen);
    // The session's own refusal would come only once the yes is used.
    if (agent.live?.hold) throw new HailError("temporary", `${agent.live.hold} Nothing was sent.`);
    return [plan];
  }
  if (request.agent === undefined && request.skill === undefined) {
    throw usageError('name an agent or a skill, as in: hail claude "your message"');
  }
  const agents = request.agent === undefined
    ? agentsWithSkill(request.skill!.trim().toLowerCase(), origin, services)
    : [await findAgent(request.agent, origin.sender, services)];
  const project = await loadProject(services.environment, services.config);
  const errors: unknown[] = [];
  const [first, ...others] = agents.flatMap((agent) => {
    try {
      const inherited = inheritedBy(request, agent, origin, services, ownAsk);
      const worktree = chooseWorktree({ request, agent, origin, ownAsk }, inherited, services);
      return [
        planCall(
          withSettings({ ...callTo(agent, worktree), inherited }, project, services, worktree),
          services,
        ),
      ];
    } catch (error) {
      errors.push(error);
      return [];
    }
  });
  if (!first) throw errors[0];
  // Agents can differ in their defaults, and moving on to another must not change what the call may do.
  const isAlike = ({ mode, settings }: Plan): boolean =>
    mode === first.mode && settings.needsApproval === first.settings.needsApproval;
  return [first, ...others.filter(isAlike)];
}

function threadToContinue(request: AskRequest, sender: string, services: Services): string {
  const { agent, thread, cwd } = request;
  if (agent === undefined || thread !== undefined) {
    throw usageError("--continue needs an agent's name, and cannot go with --thread or --skill.");
  }
  const { config, environment } = services;
  const here = cwd === undefined || config.agents.get(agent)?.host
    ? environment.cwd
    : absolutePath(cwd, environment);
  return lastThread(agent, sender, here, services);
}

/** A part of a session's name may fit another by the time that a task starts. An id keeps meaning one conversation. */
function lastingName({ name, live }: Agent, given: string): string {
  const word = given.slice(LIVE_PREFIX.length);
  return live?.id.startsWith(word) && !name.includes(word) ? given : name;
}

/** Identifies the caller and validates the request. Records nothing. */
export async function planAsk(asked: CallRequest, services: Services): Promise<Routes> {
  if (asked.frozen) return await planRoutes(asked, asked.frozen.origin, services);
  const session = await findLiveAgent(asked.agent, services);
  const given = session ? { ...asked, agent: lastingName(session, asked.agent!) } : asked;
  const identified = given.earlierTry?.origin ?? given.council?.origin;
  const originOf = (request: AskRequest): Origin => {
    const origin = identified ?? identify(request, services);
    return session ? originToward(session, origin, request, services) : origin;
  };
  if (identified) return await planRoutes(given, originOf(given), services);
  const named = { ...given, agent: session?.name ?? given.agent };
  const request = given.continuesThread
    ? { ...given, thread: threadToContinue(named, originOf(given).sender, services) }
    : withWholeThreadId(given, services);
  return await planRoutes(request, originOf(request), services);
}
