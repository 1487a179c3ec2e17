// Runs a command of the hail on another machine, in the name of whoever is calling here.

import { HailError, refusal, usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { parseJson } from "../../base/text/json.ts";
import { maskedEnd } from "../../base/text/mask_secrets.ts";
import { shellQuote } from "../../base/text/shell_quote.ts";
import { accessOf } from "../access.ts";
import { mayTalk } from "../guards.ts";
import type { Agent } from "../../config/agent.ts";
import { agentMarker } from "../../config/agent_markers.ts";
import { PERSON, UNKNOWN_AGENT } from "../../config/names.ts";
import { AGENT_FIELDS } from "../../config/read_agent.ts";
import { callerOf, identify } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { type Ending, plainJob } from "../../runner/job.ts";
import { RELAY_COMMAND } from "./relayed_commands.ts";
import { type HostHello, RELAY_FRAME, type RelayedRequest, type RelayFrame } from "./protocol.ts";

/** Where `hail deploy` puts it. A login without a terminal seldom has this on PATH. */
const DEPLOYED_IN = "~/.local/bin";
/** How long the far side runs on after the link has fallen silent. */
const SILENCE_SECONDS = 60;
const LONGEST_FRAME = 256_000_000;

/** The host was reached, and has no hail that can take the command. */
export class NotDeployed extends HailError {
  constructor(readonly problem: string, host: string) {
    super("could_not_run", `${problem} Run: hail deploy ${shellQuote(host)}`);
  }
}

/** The agents on other machines that the caller may consult. */
function remoteAgents(services: Services): Agent[] {
  const { agents, policy } = services.config;
  const sender = callerOf(services);
  const origin = { sender, isVerified: sender !== UNKNOWN_AGENT };
  return [...agents.values()].filter(({ name, host }) =>
    host && (sender === PERSON || mayTalk(policy, origin, name))
  );
}

/** The hosts of those agents. One with only a pinned key can run no hail. */
export function agentHosts(services: Services): string[] {
  return [...new Set(remoteAgents(services).flatMap(({ host, target }) => target.runsScripts ? host! : []))];
}

export function checkHost(host: string, services: Services): void {
  if (!AGENT_FIELDS.host.read(host) || host !== host.trim()) {
    throw usageError(`"${excerpt(host, 60)}" is no host. Give ${AGENT_FIELDS.host.expected}.`);
  }
  if (agentHosts(services).includes(host)) return;
  if (callerOf(services) !== PERSON) {
    throw refusal(`an agent may use --on only for the host of an agent that it may ask, and not ${host}.`);
  }
  if (remoteAgents(services).some((agent) => agent.host === host)) {
    throw usageError(
      `the key for ${host} is pinned to one command, which would take this for a message. ` +
        "Give --on an alias with a full key.",
    );
  }
}

/** What makes the far side take the caller for who it is here, with no more rights than it has here. */
function callerVariables(services: Services): Record<string, string> {
  const { variables } = services.environment;
  const marker = agentMarker(variables);
  const marks = marker ? { [marker]: "1" } : {};
  if (callerOf(services) === PERSON) return marks;
  const { sender, isInsideAdvice } = identify({}, services);
  const { HAIL_THREAD = "", HAIL_HOP = "", HAIL_MODE = "" } = variables;
  return {
    ...marks,
    HAIL_SELF: sender,
    HAIL_THREAD,
    HAIL_HOP,
    HAIL_MODE: isInsideAdvice ? "advice" : HAIL_MODE,
    HAIL_ACCESS: accessOf(services),
  };
}

function failureOf(host: string, ending: Ending): HailError {
  if (ending.kind === "not_started") return ending.error;
  if (ending.kind !== "exited") {
    return new HailError("temporary", `the connection to ${host} broke. Tasks there go on. Try again.`);
  }
  if (ending.check?.verdict === "no-program") {
    return new NotDeployed(`${host} has no hail in ${DEPLOYED_IN} or on PATH.`, host);
  }
  const said = maskedEnd(ending.stderr, 300);
  // An older hail takes the command for the name of an agent, and a name cannot begin with "_".
  return said.startsWith("hail: ")
    ? new NotDeployed(`the hail on ${host} is older than this one.`, host)
    : new NotDeployed(`the hail on ${host} did not start (${said || `exit code ${ending.code}`}).`, host);
}

/** Resolves to the command's exit code. Throws if it did not run to its end, with `signal`'s reason if that aborted. */
export async function runOnHost(
  host: string,
  request: Omit<RelayedRequest, "variables">,
  services: Services,
  { signal, onFrame }: { signal: AbortSignal; onFrame: (frame: RelayFrame) => void },
): Promise<{ code: number; hello: HostHello }> {
  const agents = remoteAgents(services).filter((agent) => agent.host === host);
  const job = plainJob({
    argv: ["hail", RELAY_COMMAND],
    input: JSON.stringify({ ...request, variables: callerVariables(services) }),
    remote: { host, isPinned: false, reuseConnection: agents.length > 0 && agents.every((a) => a.sshReuse) },
    path: [DEPLOYED_IN, ...agents.flatMap(({ path }) => path)],
    secretVariables: services.config.secretVariables,
    timeoutSeconds: SILENCE_SECONDS,
  });
  let hello: HostHello | undefined;
  let unfinished = "";
  const tooLong = new AbortController();
  function onOutput(text: string): void {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    if (unfinished.length > LONGEST_FRAME) {
      unfinished = "";
      tooLong.abort(new HailError("other", `the hail on ${host} printed too much at once. Ask it for less.`));
    }
    for (const line of lines) {
      const frame = RELAY_FRAME.safeParse(parseJson(line).value).data;
      hello ??= frame?.hello;
      if (frame && hello) onFrame(frame);
    }
  }
  const either = AbortSignal.any([signal, tooLong.signal]);
  const ending = await services.runner.run(job, { signal: either, onOutput });
  if (hello && ending.kind === "exited") return { code: ending.code, hello };
  either.throwIfAborted();
  throw failureOf(host, ending);
}
