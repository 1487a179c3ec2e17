import type { Variables } from "../config/environment.ts";
import { isReadOnly } from "../config/modes.ts";
import { isName, NOTE_AUTHOR, PERSON, UNKNOWN_AGENT } from "../config/names.ts";
import type { Journal } from "../journal/journal.ts";
import { randomHex } from "../text/random_hex.ts";
import type { Actor } from "./audit.ts";
import { closeAbandonedCalls } from "./open_calls.ts";
import { checkPlacement, isThreadId, type Placement } from "./request.ts";
import { isServer, type Services } from "./services.ts";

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
}

type CallerServices = Pick<Services, "environment" | "face" | "journal">;

interface OpenAsk {
  readonly id: number;
  readonly thread: string;
  readonly hop: number;
  readonly mode: string;
  readonly lease?: string | null;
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
function inheritedPlace({ HAIL_THREAD: thread = "", HAIL_HOP: hop = "" }: Variables): Partial<OpenAsk> {
  return isThreadId(thread) && /^\d+$/.test(hop) ? { thread, hop: Math.min(Number(hop), 1e6) } : {};
}

/** The asks that `agent` is working on, deepest first. A queued one has not reached it yet. */
function openAsksTo(journal: Journal, agent: string): OpenAsk[] {
  closeAbandonedCalls(journal);
  return journal.all<OpenAsk>(
    `SELECT id, thread, hop, mode, lease FROM calls CROSS JOIN messages ON id = ask
     WHERE owner IS NOT NULL AND recipient = ?
       AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = task AND status = 'submitted')
     ORDER BY hop DESC, id DESC`,
    agent,
  );
}

function lastAskTo(journal: Journal, agent: string, thread: string | undefined): OpenAsk | undefined {
  if (thread === undefined) return undefined;
  return journal.get<OpenAsk>(
    "SELECT id, thread, hop, mode FROM messages WHERE thread = ? AND +kind = 'ask' AND recipient = ? ORDER BY id DESC LIMIT 1",
    thread,
    agent,
  );
}

function newThreadId(): string {
  return `t-${randomHex(8)}`;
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
  const open = openAsksTo(journal, sender);
  const openIn = (thread: string | undefined): OpenAsk[] => open.filter((ask) => ask.thread === thread);

  // A gateway drops the variables, or keeps those of a call that ended long ago. The journal knows better.
  const suspects =
    [openIn(placement.thread), openIn(inherited.thread), open].find((asks) => asks.length > 0) ?? [];
  const [parent] = suspects;
  const isStale = parent !== undefined && openIn(inherited.thread).length === 0 &&
    lastAskTo(journal, sender, inherited.thread) !== undefined;
  const thread = placement.thread ?? parent?.thread ?? inherited.thread ?? newThreadId();
  const asked = parent ?? lastAskTo(journal, sender, thread);
  return {
    sender,
    isVerified: isDeclared || openIn(placement.thread).length > 0,
    thread,
    hop: 1 + Math.max(isStale ? 0 : inherited.hop ?? 0, placement.hop ?? 0, asked?.hop ?? 0),
    mode: placement.mode ?? "advice",
    // Where the sender could be working on any of several asks, one in advice mode is enough.
    isInsideAdvice: suspects.some(({ mode }) => isReadOnly(mode)) ||
      (!isStale && variables.HAIL_MODE === "advice"),
    parent: parent?.id,
    lease: parent?.lease ?? undefined,
  };
}

/** Whether the thread and hop are those of a running call, as from an agent that left out only its name. */
function quotesHeader({ thread, hop }: Placement, { journal }: CallerServices): boolean {
  if (thread === undefined || hop === undefined) return false;
  const running =
    "SELECT 1 FROM calls CROSS JOIN messages ON id = ask WHERE owner IS NOT NULL AND thread = ? AND hop = ?";
  return journal().get(running, thread, hop) !== undefined;
}

/** Who is at the other end of this face, leaving aside any name that a request claims. */
export function callerOf(
  { environment, face }: Pick<Services, "environment" | "face">,
): string {
  return agentInEnvironment(environment.variables) ?? (isServer(face) ? UNKNOWN_AGENT : PERSON);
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
