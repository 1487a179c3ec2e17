import { type Invocation, jobFor } from "../agents/job_for.ts";
import { keepsSessions } from "../agents/native_session.ts";
import type { Agent } from "../config/agent.ts";
import { absolutePath } from "../config/environment.ts";
import { statOrNothing } from "../config/files.ts";
import { PERSON } from "../config/names.ts";
import { HailError } from "../errors.ts";
import type { Job } from "../runner/job.ts";
import { randomHex } from "../text/random_hex.ts";
import { shortHash } from "../text/short_hash.ts";
import { effectiveMode } from "./guards.ts";
import { contextVariables, type Origin } from "./origin.ts";
import { composePrompt, NO_BACKGROUND, readBackground } from "./prompt.ts";
import { type AskRequest, checkMessage, type Mode } from "./request.ts";
import type { Services } from "./services.ts";
import { findSession, type KeptSession, type SessionKey } from "./sessions.ts";

/** One way to put the message to the agent. */
export interface Attempt {
  readonly prompt: string;
  readonly job: Job;
  readonly resumed?: KeptSession;
  /** For a program that lets hail name the session that it starts. */
  readonly newSessionId?: string;
}

/** A valid call that has not been recorded or started. */
export interface Plan {
  readonly agent: Agent;
  readonly origin: Origin;
  readonly mode: Mode;
  readonly message: string;
  /** Starts a session, and sends it the thread's history. */
  readonly fresh: Attempt;
  /** Resumes the thread's session, if it has one. */
  readonly followUp?: Attempt;
  /** Absent for a program that cannot resume. */
  readonly sessionKey?: SessionKey;
}

/** Some programs cannot find a session from another folder, one hangs, and most keep its model. */
function setupOf(agent: Agent, { cwd = agent.cwd, model }: AskRequest, { environment }: Services): string {
  const folder = agent.host
    ? cwd
    : absolutePath(cwd ?? environment.cwd, environment).replace(/(?:\/\.?)+$/, "");
  const program = [agent.preset.name, agent.command, agent.adviceCommand, ...agent.settings];
  return shortHash(JSON.stringify([agent.host, folder, model ?? agent.settings.get("model"), program]));
}

/** Does all the checking that can fail with a `usage` error, so that an invalid ask spends no budget. */
export function planCall(
  request: AskRequest,
  agent: Agent,
  origin: Origin,
  services: Services,
  ownAsk?: number,
): Plan {
  const { config, environment } = services;
  const { message, model, cwd, timeoutSeconds } = request;
  checkMessage(message);
  if (cwd !== undefined && !agent.host && !statOrNothing(absolutePath(cwd, environment))?.isDirectory) {
    throw new HailError("usage", `there is no folder ${cwd} to run in. Correct --cwd.`);
  }
  const mode = effectiveMode(origin);
  const isNewThread = origin.sender === PERSON && request.thread === undefined;
  const isAdvice = mode === "advice";
  const attempt = (session: Invocation["session"], knownAsk?: number): Attempt => {
    const background = isNewThread
      ? NO_BACKGROUND
      : readBackground(services.journal(), origin.thread, agent.name, ownAsk, knownAsk);
    const prompt = composePrompt({
      agent,
      origin,
      mode,
      maxHops: config.policy.maxHops,
      message,
      background,
    });
    const variables = contextVariables(agent.name, origin, mode);
    const { secretVariables } = config;
    return {
      prompt,
      job: jobFor(agent, {
        prompt,
        isAdvice,
        session,
        variables,
        secretVariables,
        model,
        cwd,
        timeoutSeconds,
      }),
    };
  };
  const call = { agent, origin, mode, message };
  if (!keepsSessions(agent, isAdvice)) return { ...call, fresh: attempt(undefined) };

  const sessionKey = {
    thread: origin.thread,
    agent: agent.name,
    mode,
    setup: setupOf(agent, request, services),
  };
  const resumed = isNewThread ? undefined : findSession(services.journal(), sessionKey);
  const id = `hail-${randomHex(16)}`;
  return {
    ...call,
    sessionKey,
    fresh: {
      ...attempt({ id, isNew: true }),
      newSessionId: agent.preset.session.start.length > 0 ? id : undefined,
    },
    followUp: resumed && { ...attempt({ id: resumed.id, isNew: false }, resumed.ask), resumed },
  };
}
