import { jobFor } from "../agents/job_for.ts";
import { mendedPath, programProblem } from "../agents/program_problem.ts";
import { orAfter } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { asAsk } from "../calls/ask.ts";
import { submit } from "../calls/submit.ts";
import { adviceEnforcement, type Agent } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import type { Services } from "../core/services.ts";
import type { Ending } from "../runner/job.ts";
import { launchRefusal } from "../runner/reports.ts";
import type { Runner } from "../runner/runner.ts";

const PROBE_SECONDS = 30;

export interface CheckOutcome {
  readonly ok: boolean;
  readonly detail: string;
}

/** One line of `hail doctor`. */
export interface Checkup extends CheckOutcome {
  readonly name: string;
  /** Something is missing that the person may not want, so it is no failure. */
  readonly note?: true;
  /** For an agent: whether advice mode keeps it from changing things. */
  readonly advice?: ReturnType<typeof adviceEnforcement>;
  /** The agent's keys that `detail` says to set. */
  readonly fix?: { readonly path: readonly string[] };
}

function verdict(agent: Agent, ending: Ending): Omit<Checkup, "name"> {
  if (ending.kind === "not_started") return { ok: false, detail: ending.error.message };
  if (ending.kind === "exited" && agent.target.kind === "pinned") {
    const pin = agent.pinnedTo
      ? `hail pinned it to ${agent.pinnedTo}`
      : "hail cannot see what it is pinned to";
    return { ok: true, detail: `${agent.host} accepts the key. ${pin}` };
  }
  const refusal = ending.kind === "exited" && launchRefusal(ending);
  if (refusal) return { ok: false, detail: plainText(refusal) };
  if (ending.kind !== "exited" || !ending.check) {
    const said = maskedExcerpt(ending.stderr, 200) || `no answer within ${PROBE_SECONDS} s`;
    const machine = agent.host ?? "this machine";
    return { ok: false, detail: `the check on ${machine} did not finish (${said}). Try again.` };
  }
  const problem = programProblem(agent, ending.check);
  const path = mendedPath(agent, ending.check);
  if (problem) return { ok: false, detail: problem, fix: path && { path } };
  return { ok: true, detail: plainText(ending.check.name) + (agent.host ? ` on ${agent.host}` : "") };
}

/** Connects and launches as an ask would, but does not start the agent's program. Does not throw. */
export async function checkAgent(
  agent: Agent,
  config: Config,
  runner: Runner,
  signal: AbortSignal,
): Promise<Checkup> {
  const emptyAsk = { prompt: "", variables: {}, secretVariables: config.secretVariables };
  const check = async (isAdvice: boolean): Promise<Omit<Checkup, "name">> => {
    const job = jobFor(agent, { ...emptyAsk, isAdvice, timeoutSeconds: PROBE_SECONDS });
    return verdict(agent, await runner.probe(job, orAfter(signal, PROBE_SECONDS)));
  };
  // A live session has no program to look for, and is an agent only while it is shared.
  if (agent.live) return { name: agent.name, ok: true, detail: "is shared. See: hail sessions" };
  try {
    const action = await check(false);
    const advisesOtherwise = (agent.adviceCommand || agent.sandbox) && !agent.target.fixed;
    const advice = action.ok && advisesOtherwise ? await check(true) : action;
    return { name: agent.name, ...(advice.ok ? action : advice), advice: adviceEnforcement(agent) };
  } catch (error) {
    return { name: agent.name, ok: false, detail: messageOf(error) };
  }
}

const PROBE_MESSAGE = "This is a connection test. Use no tools, and reply with only the word OK.";

/** Sends an agent one real message, under the guards of any ask. Does not throw. */
export async function probe(agent: string, services: Services, signal: AbortSignal): Promise<CheckOutcome> {
  const start = performance.now();
  try {
    const request = { agent, message: PROBE_MESSAGE, mode: "advice" };
    const { ok, reply, problem } = await submit(request, services, asAsk({ signal }));
    const said = maskedExcerpt(reply, 200);
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    return { ok, detail: ok ? `answered in ${seconds} s: ${said}` : `${said}\n${problem}` };
  } catch (error) {
    return { ok: false, detail: messageOf(error) };
  }
}
