import { type Environment, userHome } from "../../config/environment.ts";

const LONGEST_NAME = 32;
const SUFFIX = "-pinned";

/** What the parts of one agent's pin are called. */
export interface PinNames {
  readonly agent: string;
  /** The SSH alias, which is also the key's file name and comment. */
  readonly alias: string;
  /** The agent that asks through the key. */
  readonly entry: string;
  readonly keyPath: string;
  readonly sshConfig: string;
}

export function pinNames(agent: string, environment: Environment): PinNames {
  const alias = `hail-pin-${agent}`;
  const folder = `${userHome(environment)}/.ssh`;
  const entry = agent.slice(0, LONGEST_NAME - SUFFIX.length) + SUFFIX;
  return { agent, alias, entry, keyPath: `${folder}/${alias}`, sshConfig: `${folder}/config` };
}
