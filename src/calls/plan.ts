import { jobFor } from "../agents/job_for.ts";
import type { Agent } from "../config/agent.ts";
import { absolutePath } from "../config/environment.ts";
import { statOrNothing } from "../config/files.ts";
import { PERSON } from "../config/names.ts";
import { HailError } from "../errors.ts";
import type { Job } from "../runner/job.ts";
import { effectiveMode } from "./guards.ts";
import { contextVariables, type Origin } from "./origin.ts";
import { composePrompt, NO_BACKGROUND, readBackground } from "./prompt.ts";
import { type AskRequest, checkMessage, type Mode } from "./request.ts";
import type { Services } from "./services.ts";

/** A valid call that has not been recorded or started. */
export interface Plan {
  readonly agent: Agent;
  readonly origin: Origin;
  readonly mode: Mode;
  readonly message: string;
  readonly prompt: string;
  readonly job: Job;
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
  const background = isNewThread
    ? NO_BACKGROUND
    : readBackground(services.journal(), origin.thread, agent.name, ownAsk);
  const prompt = composePrompt({ agent, origin, mode, maxHops: config.policy.maxHops, message, background });
  const job = jobFor(agent, {
    prompt,
    isAdvice: mode === "advice",
    variables: contextVariables(agent.name, origin, mode),
    secretVariables: config.secretVariables,
    model,
    cwd,
    timeoutSeconds,
  });
  return { agent, origin, mode, message, prompt, job };
}
