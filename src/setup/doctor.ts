import { jobFor } from "../agents/job_for.ts";
import { programProblem } from "../agents/program_problem.ts";
import type { Agent } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { messageOf } from "../errors.ts";
import type { Ending } from "../runner/job.ts";
import type { Runner } from "../runner/runner.ts";
import { excerpt } from "../text/characters.ts";
import { plainText } from "../text/plain_text.ts";

const PROBE_SECONDS = 30;

export interface Checkup {
  readonly name: string;
  readonly ok: boolean;
  readonly detail: string;
}

function verdict(agent: Agent, ending: Ending): Omit<Checkup, "name"> {
  if (ending.kind === "not_started") return { ok: false, detail: ending.error.message };
  if (ending.kind === "exited" && agent.forcedCommand) {
    return { ok: true, detail: `${agent.host} accepts the pinned key (its command was not run)` };
  }
  if (ending.kind !== "exited" || !ending.check) {
    const said = excerpt(plainText(ending.stderr), 200) || `no answer within ${PROBE_SECONDS} s`;
    return {
      ok: false,
      detail: `the check on ${agent.host ?? "this machine"} did not finish (${said}). Try again.`,
    };
  }
  const problem = programProblem(agent, ending.check);
  if (problem) return { ok: false, detail: problem };
  return { ok: true, detail: plainText(ending.check.name) + (agent.host ? ` on ${agent.host}` : "") };
}

async function checkAgent(
  agent: Agent,
  config: Config,
  runner: Runner,
  signal: AbortSignal,
): Promise<Checkup> {
  const check = async (isAdvice: boolean): Promise<Omit<Checkup, "name">> => {
    const { secretVariables } = config;
    const job = jobFor(agent, {
      prompt: "",
      isAdvice,
      variables: {},
      secretVariables,
      timeoutSeconds: PROBE_SECONDS,
    });
    return verdict(
      agent,
      await runner.probe(job, AbortSignal.any([signal, AbortSignal.timeout(PROBE_SECONDS * 1000)])),
    );
  };
  try {
    const action = await check(false);
    const advice = action.ok && agent.adviceCommand && !agent.forcedCommand ? await check(true) : action;
    return { name: agent.name, ...(advice.ok ? action : advice) };
  } catch (error) {
    return { name: agent.name, ok: false, detail: messageOf(error) };
  }
}

/** Checks every agent at once, by the way that an ask would take. No agent's program is started. */
export function checkAgents(config: Config, runner: Runner, signal: AbortSignal): Promise<Checkup>[] {
  return [...config.agents.values()].map((agent) => checkAgent(agent, config, runner, signal));
}
