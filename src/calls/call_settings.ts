// A flag wins over the profile that it names, that over what the thread has used, and that over the agent's settings.
// A project can only narrow.

import type { Setup } from "../agents/invocation.ts";
import { HailError, usageError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import {
  type Agent,
  passesOnPrompts,
  type PermissionLevel,
  permissionsProblem,
  usesPresetCommand,
} from "../config/agent.ts";
import { isExecution, isReadOnly, type Mode } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import { settingsOf } from "../config/preset.ts";
import { isTrusted, OPTION_NAMES, type OptionName, type Options, type Profile } from "../config/profiles.ts";
import type { Project } from "../config/project.ts";
import { agentSign, checkIsPerson, type Origin } from "../core/origin.ts";
import { isServer, type MissionTerms, type Services } from "../core/services.ts";
import { chooseCheck } from "./check/choose_check.ts";
import { extraArgumentsOf } from "./extra_arguments.ts";
import type { Choices, Inherited } from "./follow_up.ts";
import { effectiveMode } from "./guards.ts";
import type { AskRequest } from "./request.ts";

/** How a call is to run, with every default settled. An approval is bound to this. */
export interface CallSettings extends Setup {
  readonly mode: Mode;
  readonly profile?: string;
  readonly needsApproval: boolean;
  readonly mission?: MissionTerms;
  /** The command that runs once the agent has answered. */
  readonly check?: string;
  /** The name of the worktree that stands in for `cwd`. */
  readonly worktree?: string;
  /** What its follow-ups keep. */
  readonly choices?: Choices;
  /** What the caller should know of how its options were applied. */
  readonly remark?: string;
}

/** How a caller spells each option. */
const SPELLINGS: Record<OptionName, string> = {
  model: "model",
  provider: "provider",
  max_turns: "max-turns",
  source: "source",
  preload_skills: "skills",
  toolsets: "toolsets",
};

/** The mode of a request that names none. `usual` is its sender's default. */
export function defaultMode(agent: Agent, { sender, mode: usual }: Origin, project: Project): string {
  const { defaultMode: agents = usual } = agent;
  const own = sender === PERSON || isReadOnly(agents) ? agents : usual;
  const { defaultMode: projects = own } = project;
  return isReadOnly(own) && !isReadOnly(projects) ? own : projects;
}

function profileNamed(name: string, project: Project, { config }: Services): Profile {
  const profile = config.profiles.get(name) ?? project.profiles.get(name);
  if (profile) return profile;
  const hint = didYouMean(name, [...config.profiles.keys(), ...project.profiles.keys()]);
  throw usageError(`there is no profile "${excerpt(name, 64)}".${hint || " See: hail profiles"}`);
}

/** The options that the agent's program has a switch for. */
export function optionsHonouredBy({ preset, target }: Agent): OptionName[] {
  return target.fixed ? [] : OPTION_NAMES.filter((name) => settingsOf(preset).includes(name));
}

function checkOptions(agent: Agent, { options: flags = {}, cwd }: AskRequest, profile?: Profile): void {
  const { fixed } = agent.target;
  const ownOptions = fixed && `${agent.name} ${fixed.ownOptions}.`;
  if (ownOptions && cwd !== undefined) throw usageError(`${ownOptions} Leave out --cwd.`);
  for (const name of OPTION_NAMES) {
    const value = flags[name] ?? profile?.options[name];
    if (value === undefined) continue;
    const spelling = SPELLINGS[name];
    if (!optionsHonouredBy(agent).includes(name)) {
      const why = ownOptions ?? `the ${agent.preset.name} preset takes no ${spelling}.`;
      const next = name in flags
        ? `Leave out --${spelling}.`
        : `Use another profile than "${profile!.name}".`;
      throw usageError(`${why} ${next}`);
    }
    if (/^[^\s-][^\0]*$/.test(value)) continue;
    throw usageError(`"${excerpt(value, 60)}" is not a ${spelling}'s name. Correct --${spelling}.`);
  }
}

/** Of a profile's toolsets, a read-only mode keeps only those that it would have had anyway. */
function readOnlyOptions(
  { toolsets, ...others }: Options,
  agent: Agent,
): { options: Options; remark: string } {
  const allowed = agent.settings.get("advice_toolsets")?.split(",") ?? [];
  const wanted = toolsets?.split(",") ?? [];
  const kept = wanted.filter((name) => allowed.includes(name)).join(",");
  const dropped = wanted.filter((name) => !allowed.includes(name)).join(", ");
  return {
    options: { ...others, ...(kept && { toolsets: kept }) },
    remark: dropped && `this mode is read-only, so ${agent.name} runs without the toolsets ${dropped}.`,
  };
}

function optionsOf(request: AskRequest, inherited: Inherited, agent: Agent, profile?: Profile): Options {
  const { options: earlier = {} } = inherited;
  const kept = optionsHonouredBy(agent).flatMap((name) => earlier[name] ? [[name, earlier[name]]] : []);
  const usersTurns = Number(agent.settings.get("max_turns") ?? Infinity);
  const { max_turns: turns, ...others } = profile?.options ?? {};
  const raisesTurns = profile?.isProjects && Number(turns) > usersTurns;
  return {
    ...others,
    ...(turns && !raisesTurns && { max_turns: turns }),
    ...Object.fromEntries(kept),
    ...request.options,
  };
}

/** `usual` is the timeout without a profile or project. */
function timeoutOf(usual: number, project: Project, profile?: Profile): number {
  const profiles = profile?.timeoutSeconds ?? usual;
  return Math.min(profiles, profile?.isProjects ? usual : Infinity, project.timeoutSeconds ?? Infinity);
}

function checkIsPersonsCall({ sender }: Origin, what: string, { environment }: Services): void {
  checkIsPerson(environment.variables, what);
  if (sender !== PERSON) throw new HailError("refused", `only the person can ${what}. Do not retry.`);
}

/** Throws where the caller may not give the call these permissions. */
function checkPermissions(level: PermissionLevel, agent: Agent, origin: Origin, services: Services): void {
  const problem = permissionsProblem(agent, level);
  if (problem) throw usageError(`--permissions ${problem}`);
  if (level !== "inherit" && isReadOnly(origin.mode)) {
    throw usageError(
      `--permissions ${level} cannot go with a read-only mode. Leave it out, or use --mode action.`,
    );
  }
  // A server's `execute` always waits for the person, who is shown the permissions.
  if (level === "full" && !(isServer(services.face) && isExecution(origin.mode))) {
    checkIsPersonsCall(origin, "use --permissions full", services);
  }
  const isChoice = level !== "inherit" && level !== agent.permissions;
  if (origin.sender !== PERSON && isChoice && !isExecution(origin.mode)) {
    const rule = "an agent may choose permissions only with mode execute, which the person approves.";
    throw new HailError("refused", rule);
  }
}

/** Throws where the caller may not use the way around an approval that it names. */
function needsApproval(
  request: AskRequest,
  inherited: Inherited,
  origin: Origin,
  profile: Profile | undefined,
  services: Services,
): boolean {
  const { yolo = false } = request;
  const { variables } = services.environment;
  if (yolo && isReadOnly(origin.mode)) {
    throw usageError("yolo cannot go with a read-only mode. Leave it out, or use --mode execute.");
  }
  if (isServer(services.face)) {
    if (yolo && !isExecution(origin.mode)) throw usageError("yolo needs the mode execute.");
    return isExecution(origin.mode);
  }
  const isModeInherited = request.mode === undefined && inherited.mode !== undefined;
  const usesTrust = origin.mode === "execute" && isTrusted(profile) && !(isModeInherited && !request.profile);
  if (yolo || (usesTrust && request.profile !== undefined)) {
    checkIsPersonsCall(origin, yolo ? "use --yolo" : "use a trusted profile", services);
  }
  // What spared the earlier try an approval, or was given for it, does not cover running it again.
  if (request.earlierTry && !request.earlierTry.limitWaits && origin.mode === "execute") return true;
  const isPerson = origin.sender === PERSON && !agentSign(variables);
  return origin.mode === "request-approval" ||
    (origin.mode === "execute" && !yolo && !(usesTrust && isPerson));
}

/** Throws a `usage` error for what the agent cannot honour. */
export function callSettingsOf(
  request: AskRequest,
  inherited: Inherited,
  agent: Agent,
  origin: Origin,
  project: Project,
  services: Services,
): CallSettings {
  const mode = effectiveMode(origin);
  const name = request.profile ?? agent.defaultProfile;
  const profile = name === undefined ? undefined : profileNamed(name, project, services);
  checkOptions(agent, request, profile);
  if (request.permissions) checkPermissions(request.permissions, agent, origin, services);
  // They can carry any of the program's own switches for skipping its prompts.
  if (request.extraArguments?.length && (origin.sender !== PERSON || !isReadOnly(mode))) {
    checkIsPersonsCall(origin, "use --extra-args", services);
  }
  const extra = extraArgumentsOf(agent, request.extraArguments ?? [], isReadOnly(mode));
  const named = request.profile === undefined ? undefined : profile;
  const usualSeconds = timeoutOf(agent.timeoutSeconds ?? services.config.timeouts[mode], project, profile);
  const check = chooseCheck(
    { given: request.check, kept: inherited.check },
    { agent, origin, mode },
    services,
  );
  const choices = {
    check: check.kept,
    options: optionsOf(request, inherited, agent, named),
    timeoutSeconds: request.timeoutSeconds ??
      (named?.timeoutSeconds ? usualSeconds : inherited.timeoutSeconds),
    permissions: request.permissions ?? inherited.permissions,
  };
  const settings = {
    mode,
    choices,
    profile: profile?.name,
    needsApproval: needsApproval(request, inherited, origin, profile, services),
    timeoutSeconds: choices.timeoutSeconds ?? usualSeconds,
    cwd: request.cwd ?? inherited.cwd,
    options: optionsOf(request, inherited, agent, profile),
    extraArguments: extra.words,
  };
  if (isReadOnly(mode)) {
    const { options, remark } = readOnlyOptions(settings.options, agent);
    const remarks = [remark, extra.remark].filter(Boolean);
    return { ...settings, options, remark: remarks.join(" Also, ") || undefined };
  }
  const level = choices.permissions ?? agent.permissions;
  const isAttended = request.isFromTerminal && origin.sender === PERSON && passesOnPrompts(agent) &&
    usesPresetCommand(agent);
  // A worktree is asked for in order to be changed, and its changes reach the project only by `apply`.
  const editsWorktree = Boolean(request.worktree || inherited.worktree) && origin.sender === PERSON &&
    level === "inherit" && choices.permissions === undefined;
  const allowances = [
    ...(level === "edit" || editsWorktree || (mode === "execute" && level !== "full")
      ? ["edit" as const]
      : []),
    ...(level === "ask" || level === "full" ? [level] : isAttended ? ["ask" as const] : []),
    ...(request.yolo ? ["yolo" as const] : []),
  ];
  // Codex and Gemini CLI have a flag of that name, which means --permissions full.
  const isYoloIdle = request.yolo && !isExecution(origin.mode) && level !== "full" &&
    agent.preset.permissions.yolo.length === 0;
  const remarks = [
    check.remark,
    isYoloIdle &&
    `--yolo only skips your approval of an execute. To let ${agent.name} do anything, use --permissions full.`,
  ];
  const remark = remarks.filter(Boolean).join(" Also, ") || undefined;
  return { ...settings, permissions: level, allowances, check: check.command, remark };
}
