import { type Invocation, jobFor } from "../agents/job_for.ts";
import { keepsSessions } from "../agents/native_session.ts";
import type { Agent } from "../config/agent.ts";
import { absolutePath } from "../config/environment.ts";
import { statOrNothing } from "../config/files.ts";
import { isReadOnly, type Mode } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import { HailError } from "../errors.ts";
import type { Job } from "../runner/job.ts";
import { randomHex } from "../text/random_hex.ts";
import { shortHash } from "../text/short_hash.ts";
import type { Assignment } from "./assignment.ts";
import type { ClearedRequest } from "./clearance.ts";
import { contextVariables, type Origin } from "./origin.ts";
import { type Background, composePrompt, NO_BACKGROUND, readBackground } from "./prompt.ts";
import { checkMessage } from "./request.ts";
import type { Services } from "./services.ts";
import { findSession, type KeptSession, type SessionKey } from "./sessions.ts";
import type { Terms } from "./terms.ts";

/** One way to put the message to the agent. */
export interface Attempt {
  readonly prompt: string;
  readonly background: Background;
  /** What of the background is in the prompt. */
  readonly recalled: string;
  readonly job: Job;
  readonly resumed?: KeptSession;
  /** For a program that lets hail name the session that it starts. */
  readonly newSessionId?: string;
}

/** A valid call that has not been recorded or started. */
export interface Plan extends Call {
  readonly mode: Mode;
  /** Starts a session, and sends it the thread's history. */
  readonly fresh: Attempt;
  /** Resumes the thread's session, if it has one. */
  readonly followUp?: Attempt;
  /** Absent for a program that cannot resume. */
  readonly sessionKey?: SessionKey;
}

/** Some programs cannot find a session from another folder, one hangs, and most keep their options. */
function setupOf(
  agent: Agent,
  { cwd = agent.cwd, options, allowances = [] }: Terms,
  services: Services,
): string {
  const { environment } = services;
  const folder = agent.host
    ? cwd
    : absolutePath(cwd ?? environment.cwd, environment).replace(/(?:\/\.?)+$/, "");
  const settings = { ...Object.fromEntries(agent.settings), ...options };
  const program = [agent.preset.name, agent.command, agent.adviceCommand, settings];
  return shortHash(JSON.stringify([agent.host, folder, program, allowances.includes("yolo")]));
}

function checkFolder(
  { agent: { host, liveSession }, terms: { cwd }, request: { clearance } }: Call,
  { environment }: Services,
): void {
  if (
    cwd === undefined || host || liveSession || statOrNothing(absolutePath(cwd, environment))?.isDirectory
  ) return;
  throw new HailError(
    "usage",
    `there is no folder ${cwd} to run in. ${clearance ? "Restore it, or ask anew." : "Correct --cwd."}`,
  );
}

/** What planning a call starts from. */
export interface Call {
  readonly request: ClearedRequest;
  readonly agent: Agent;
  readonly origin: Origin;
  readonly terms: Terms;
  readonly assignment?: Assignment;
}

/** Does all the checking that can fail with a `usage` error, so that an invalid ask spends no budget. */
export function planCall(call: Call, services: Services, ownAsk?: number): Plan {
  const { request: { message, context, clearance, thread }, agent, origin, terms } = call;
  const { secretVariables, policy: { maxHops } } = services.config;
  checkMessage(message);
  checkFolder(call, services);
  const { mode } = terms;
  const isAdvice = isReadOnly(mode);
  const isNewThread = origin.sender === PERSON && thread === undefined;
  const attempt = (session: Invocation["session"], knownAsk?: number): Attempt => {
    const background = clearance?.background ??
      (isNewThread || agent.liveSession
        ? NO_BACKGROUND
        : readBackground(services.journal(), origin.thread, agent.name, ownAsk, knownAsk));
    const { prompt, recalled } = composePrompt({
      agent,
      origin,
      mode,
      maxHops,
      message,
      background,
      context,
      briefing: call.assignment?.briefing,
    });
    const variables = contextVariables(agent.name, origin, mode);
    return {
      prompt,
      background,
      recalled,
      job: jobFor(agent, {
        ...terms,
        prompt,
        isAdvice,
        hasContext: Boolean(context?.length),
        session,
        variables,
        secretVariables,
      }),
    };
  };
  if (!keepsSessions(agent, isAdvice)) return { ...call, mode, fresh: attempt(undefined) };

  const sessionKey = {
    thread: origin.thread,
    agent: agent.name,
    mode: isAdvice ? "advice" : "action",
    setup: setupOf(agent, terms, services),
  };
  // A session holds words that the person was not shown, so an approved call starts its own.
  const resumed = isNewThread || terms.needsApproval
    ? undefined
    : findSession(services.journal(), sessionKey);
  const id = `hail-${randomHex(16)}`;
  return {
    ...call,
    mode,
    sessionKey,
    fresh: {
      ...attempt({ id, isNew: true }),
      newSessionId: agent.preset.session.start.length > 0 ? id : undefined,
    },
    followUp: resumed && { ...attempt({ id: resumed.id, isNew: false }, resumed.ask), resumed },
  };
}
