import { HailError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { findAgent } from "../../calls/find_agent.ts";
import type { Agent } from "../../config/agent.ts";
import type { Config } from "../../config/config.ts";
import { PERSON } from "../../config/names.ts";
import { ownCommand } from "../own_command.ts";
import { checkIsEnforced, confined } from "./adviser.ts";
import { aliasLines, destinationHere, destinationOf } from "./alias.ts";
import { restrictions } from "./authorized_keys.ts";
import { ensureKey, type PinNames, pinNames, type PublicKey } from "./key.ts";
import { adviceSeconds, wordsOf } from "./settings.ts";
import { blockOf, pinnedHost } from "./ssh_config.ts";
import type { PinContext } from "./step.ts";

/** Where `hail deploy` puts it. Every login shell expands the tilde. */
export const FAR_HAIL = "~/.local/bin/hail";
/** The asking side waits this much longer, so that it gets the server's own error for a timeout. */
const LOGIN_SECONDS = 20;

/** All the parts of a pin. Only the key exists yet. */
export interface Pin {
  readonly agent: Agent;
  readonly names: PinNames;
  readonly key: PublicKey & { readonly isNew: boolean };
  /** What the key runs. */
  readonly command: string;
  /** For authorized_keys. */
  readonly line: string;
  /** For the SSH config. */
  readonly block: readonly string[];
  /** For the agents file. */
  readonly entry: JsonObject;
}

function checkCanBePinned(agent: Agent, names: PinNames, config: Config): void {
  const { fixed } = agent.target;
  if (fixed) throw new HailError("usage", `${agent.name} ${fixed.is}. Pin an agent that hail starts itself.`);
  checkIsEnforced(agent);
  const sameName = config.agents.get(names.entry);
  if (agent.host && sameName && sameName.pinnedTo !== agent.name) {
    throw new HailError("config", `the name ${names.entry} is taken in ${config.path}. Rename that agent.`);
  }
  const earlier = pinnedHost(names);
  if (earlier !== undefined && earlier !== agent.host) {
    throw new HailError(
      "config",
      `the key of ${agent.name} is still installed on ${earlier}. First run: hail pin ${agent.name} --undo`,
    );
  }
}

/** The entry has no skills, so that a call by skill still goes to the agent itself. */
function entryOf(agent: Agent, { alias }: PinNames, config: Config): JsonObject {
  return {
    host: alias,
    forced_command: true,
    pinned_to: agent.name,
    description: `${agent.description || agent.name}, for advice only`,
    timeout: adviceSeconds(agent, config) + LOGIN_SECONDS,
    ...(agent.maxChars && { max_chars: agent.maxChars }),
    cost: agent.cost,
    ...(!agent.sshReuse && { ssh_reuse: false }),
  };
}

/** Checks all that needs no login, and then makes the key if there is none. */
export async function planPin(
  name: string,
  { from, ed25519, unsandboxed }: { from?: string; ed25519?: boolean; unsandboxed?: boolean },
  context: PinContext,
): Promise<Pin> {
  const { config, environment, warn } = context.services;
  const agent = await findAgent(name, PERSON, context.services);
  const { host } = agent;
  const names = pinNames(agent.name, environment);
  checkCanBePinned(agent, names, config);
  // The server would refuse the same.
  if (!unsandboxed) confined(agent);
  const words = wordsOf(agent, !unsandboxed, config, environment).join(" ");
  const command = `${host ? FAR_HAIL : shellCommand(ownCommand())} _pinned ${words}`;
  const options = restrictions(command, from);
  if (agent.preset.advice.replace.size > 0) {
    warn(`${name}'s read-only agent has the tools that you gave it. Check that hail's are not among them.`);
  }

  const destination = await (host ? destinationOf(host, names, context) : destinationHere(names, context));
  const key = await ensureKey(names, { ed25519, otherFiles: destination.otherFiles }, context);
  const alias = aliasLines(names, destination, host ? key : { ...key, path: `~/.ssh/${names.alias}` });
  const line = `${options} ${key.type} ${key.body} ${names.alias}`;
  const block = host ? blockOf(names, host, alias) : [...alias, "Host *"];
  return { agent, names, key, command, line, block, entry: entryOf(agent, names, config) };
}
