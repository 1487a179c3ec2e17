import { HailError, usageError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Agent } from "../config/agent.ts";
import { agentMarker, identityOf, markedProgram } from "../config/agent_markers.ts";
import type { Variables } from "../config/environment.ts";
import { isReadOnly } from "../config/modes.ts";
import { isName, isThreadId, NAME_RULE, NOTE_AUTHOR, PERSON, UNKNOWN_AGENT } from "../config/names.ts";
import { ancestorProcesses } from "../runner/processes.ts";
import { hasOpenAskAt, lastAsk, type RecordedAsk, runningAsksTo, type RunsIn } from "../store/asks.ts";
import type { Actor } from "../store/audit.ts";
import { findId, unknownId } from "../store/ids.ts";
import { isServer, type Services } from "./services.ts";

/** Where a caller says that it stands. */
export interface Placement {
  /** A thread to continue, or the name for a new one. */
  readonly thread?: string;
  readonly mode?: string;
  /** The caller's name, where the environment does not give one. */
  readonly from?: string;
  /** The hop at which the caller was asked. */
  readonly hop?: number;
}

const MAX_DECLARED_HOP = 100;

function checkPlacement({ thread, from, hop }: Placement): void {
  if (thread !== undefined && !isThreadId(thread)) {
    throw usageError(`"${excerpt(thread, 50)}" is not a thread id. Use 1 to 40 of A-Z, a-z, 0-9, _ and -.`);
  }
  if (from !== undefined && !isName(from)) {
    throw usageError(`"${excerpt(from, 50)}" is not a sender's name. Use ${NAME_RULE}.`);
  }
  if (hop !== undefined && !(Number.isInteger(hop) && hop >= 0 && hop <= MAX_DECLARED_HOP)) {
    throw usageError(`hop ${hop} is out of range. Give a whole number from 0 to ${MAX_DECLARED_HOP}.`);
  }
}

/** Who is calling, and where in a chain of calls. Settled once, before any guard looks at it. */
export interface Origin {
  readonly sender: string;
  /** False for a name that the caller merely claims. */
  readonly isVerified: boolean;
  readonly thread: string;
  readonly hop: number;
  /** As asked for, or the sender's default. The guards refuse one that is not a mode. */
  readonly mode: string;
  /** True where the sender itself was only asked for advice. */
  readonly isInsideAdvice: boolean;
  /** The ask that the sender is working on. */
  readonly parent?: number;
  /** The mission lease of that ask, which this call shares. */
  readonly lease?: string;
  /** True where the call comes from inside the live session that it is for. */
  readonly isInRecipient?: boolean;
}

type CallerServices = Pick<Services, "environment" | "face" | "journal">;

export function runsIn({ preset, target }: Agent): RunsIn {
  return preset.gateway ? "gateway" : preset.isShell || !target.startsHere ? "command" : "child";
}

/** The agent that the environment names, if any. A name that is malformed or lost is still not the person. */
export function agentInEnvironment({ HAIL_SELF: name, HAIL_MODE: mode }: Variables): string | undefined {
  if (!name) return mode === "advice" || mode === "action" ? UNKNOWN_AGENT : undefined;
  if (name === PERSON) return undefined;
  return isName(name) && name !== NOTE_AUTHOR ? name : UNKNOWN_AGENT;
}

/** The variables that tell an agent, and any hail that it runs, where it stands. */
export function contextVariables(
  agent: string,
  { thread, hop }: Origin,
  mode: string,
): Record<string, string> {
  // Only these two are known to every hail that the agent might run.
  const HAIL_MODE = isReadOnly(mode) ? "advice" : "action";
  return { HAIL_SELF: agent, HAIL_THREAD: thread, HAIL_HOP: String(hop), HAIL_MODE };
}

/** Unexpanded `${…}` text from an MCP config counts as absent. */
function inheritedPlace({ HAIL_THREAD: thread = "", HAIL_HOP: hop = "" }: Variables): Placement {
  return isThreadId(thread) && /^\d+$/.test(hop) ? { thread, hop: Math.min(Number(hop), 1e6) } : {};
}

function newThreadId(): string {
  return `t-${randomHex(8)}`;
}

/**
 * For a caller that names no thread of an open ask to it: the asks that it is working on for sure, since their hail is
 * above it, and else those that may have reached it through a gateway. It may as well be the person's own session.
 */
function byProcesses(open: readonly RecordedAsk[]): { sure: RecordedAsk[]; possible: RecordedAsk[] } {
  const ancestors = open.length > 0 ? ancestorProcesses() : undefined;
  const sure = open.filter(({ holder }) => ancestors?.has(parseInt(holder!)));
  if (sure.length > 0) return { sure, possible: [] };
  return { sure, possible: open.filter(({ runsIn }) => runsIn !== "child" || !ancestors) };
}

function agentOrigin(
  sender: string,
  isDeclared: boolean,
  placement: Placement,
  services: CallerServices,
): Origin {
  const { variables } = services.environment;
  const journal = services.journal();
  const inherited = agentInEnvironment(variables) ? inheritedPlace(variables) : {};
  const open = runningAsksTo(journal, sender);
  const openIn = (thread: string | undefined): RecordedAsk[] => open.filter((ask) => ask.thread === thread);

  const named = [openIn(placement.thread), openIn(inherited.thread)].find((asks) => asks.length > 0);
  const { sure, possible } = named ? { sure: named, possible: [] } : byProcesses(open);
  // A gateway may keep the variables of a call that ended long ago.
  const isStale = sure.length + possible.length > 0 && openIn(inherited.thread).length === 0 &&
    inherited.thread !== undefined && lastAsk(journal, inherited.thread, { agent: sender }) !== undefined;
  const [parent] = sure;
  const thread = placement.thread ?? parent?.thread ?? (isStale ? undefined : inherited.thread) ??
    newThreadId();
  // An ask that is only possible lends its hop, which ends a ring, but never its thread.
  const asked = parent ?? possible[0] ?? lastAsk(journal, thread, { agent: sender });
  const inGateway = possible.filter(({ runsIn }) => runsIn === "gateway" || isStale);
  // The person's own session comes through the same gateway, but has no header whose hop it could pass on.
  const held = [...sure, ...inGateway.filter(({ hop }) => hop === placement.hop)];
  const isAdvice = ({ mode }: RecordedAsk): boolean => isReadOnly(mode);
  return {
    sender,
    isVerified: isDeclared || openIn(placement.thread).length > 0,
    thread,
    hop: 1 + Math.max(isStale ? 0 : inherited.hop ?? 0, placement.hop ?? 0, asked?.hop ?? 0),
    mode: placement.mode ?? "advice",
    // Where the sender could be working on any of several asks, one in advice mode is enough.
    isInsideAdvice: held.some(isAdvice) ||
      (variables.HAIL_MODE === "advice" && (!isStale || possible.some(isAdvice))),
    parent: (parent ?? possible[0])?.id,
    lease: (parent ?? inGateway[0])?.lease,
  };
}

/**
 * The placement with the thread that the start of a generated id stands for. A name of the caller's own stays as it
 * is. Throws `not_found` for a generated id that the person has mistyped.
 */
export function withWholeThreadId<T extends Placement>(placement: T, services: CallerServices): T {
  const { thread: given, hop, from } = placement;
  // A header's thread may be one of another machine's journal.
  if (given === undefined || hop !== undefined || from !== undefined) return placement;
  const isGenerated = /^t-(?:[\da-f]{3,10}|(?=[a-z]*\d)[\da-z]{7,9})$/i.test(given);
  if (!isGenerated && !/^(?:t-[\da-f]{2}|[\da-f]{8})$/.test(given)) return placement;
  const thread = findId(services.journal(), "thread", given);
  if (thread !== undefined || !isGenerated || callerOf(services) !== PERSON) {
    return { ...placement, thread: thread ?? given };
  }
  throw unknownId(services.journal(), "thread", given);
}

/** Whether the thread and hop are those of a running call, as from an agent that left out only its name. */
function quotesHeader({ thread, hop }: Placement, { journal }: CallerServices): boolean {
  return thread !== undefined && hop !== undefined && hasOpenAskAt(journal(), thread, hop);
}

/** Who is at the other end of this face, leaving aside any name that a request claims. */
export function callerOf({ environment, face }: Pick<Services, "environment" | "face">): string {
  return agentInEnvironment(environment.variables) ?? (isServer(face) ? UNKNOWN_AGENT : PERSON);
}

export function hasCallVariables({ HAIL_MODE, HAIL_THREAD = "" }: Variables): boolean {
  return HAIL_MODE === "advice" || HAIL_MODE === "action" || isThreadId(HAIL_THREAD);
}

/** Whether the caller works for a call of hail's, and is not the person's own session of an agent. */
export function isStartedByHail(services: CallerServices): boolean {
  // A gateway has none of the call's variables.
  return hasCallVariables(services.environment.variables) ||
    runningAsksTo(services.journal(), callerOf(services)).some(({ runsIn }) => runsIn !== "child");
}

/** The same caller, as the audit names one. */
export function actorOf(services: Pick<Services, "environment" | "face">): Actor {
  return { name: callerOf(services), via: services.face };
}

/** Throws a `usage` error for a malformed placement. */
export function identify(placement: Placement, services: CallerServices): Origin {
  checkPlacement(placement);
  const caller = callerOf(services);
  if (caller !== PERSON && caller !== UNKNOWN_AGENT) return agentOrigin(caller, true, placement, services);
  const { from = PERSON } = placement;
  if (from !== PERSON && from !== NOTE_AUTHOR && from !== UNKNOWN_AGENT) {
    return agentOrigin(from, false, placement, services);
  }
  if (from !== PERSON || caller === UNKNOWN_AGENT || quotesHeader(placement, services)) {
    return agentOrigin(UNKNOWN_AGENT, false, placement, services);
  }
  const { thread = newThreadId(), mode = "action" } = placement;
  return { sender: PERSON, isVerified: true, thread, hop: 1, mode, isInsideAdvice: false };
}

/** Codex's tools do not run under its terminal, and are told their conversation instead. */
function runsInSession({ id, pid }: NonNullable<Agent["live"]>, services: Services): boolean {
  const conversation = services.conversation ?? services.environment.variables.CODEX_THREAD_ID;
  return conversation ? conversation === id : pid !== undefined && ancestorProcesses()?.has(pid) === true;
}

/**
 * The origin of a call to `agent`. An agent's shell counts as the person for the agents that hail starts. A live session
 * would obey it as the person, so there it counts as that agent, as its MCP server does.
 */
export function originToward({ live }: Agent, given: Origin, { hop }: Placement, services: Services): Origin {
  const { face, config, environment: { variables } } = services;
  // These serve callers that are not their own process.
  if (!live || face === "telegram" || face === "page" || face === "http") return given;
  const program = markedProgram(variables);
  const isUnnamed = given.sender === PERSON || (!given.isVerified && program !== undefined);
  const place = { thread: given.thread, mode: given.mode, hop };
  const origin = isUnnamed && callerOf(services) === PERSON && agentMarker(variables)
    ? agentOrigin(
      program ? identityOf(program, config) : UNKNOWN_AGENT,
      program !== undefined,
      place,
      services,
    )
    : given;
  return origin.sender !== PERSON && runsInSession(live, services)
    ? { ...origin, isInRecipient: true }
    : origin;
}

/** The variable that shows the caller to be an agent, if one does. */
export function agentSign(variables: Variables): string | undefined {
  return agentInEnvironment(variables) ? "HAIL_SELF or HAIL_MODE" : agentMarker(variables);
}

/** Throws unless the caller may be the person. `what` continues "only the person can". */
export function checkIsPerson(variables: Variables, what: string): void {
  const sign = agentSign(variables);
  if (!sign) return;
  const rule = `only the person can ${what}, and ${sign} shows that an agent is calling.`;
  throw new HailError("refused", `${rule} Do not retry.`);
}
