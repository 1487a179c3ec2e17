import { HailError } from "../../base/errors.ts";
import type { Variables } from "../../config/environment.ts";
import { RUN_TAGS } from "../../runner/spawn_context.ts";
import { ownCommand } from "../own_command.ts";

export const SERVER_NAME = "hail";

export interface ServerCommand {
  readonly command: string;
  readonly args: readonly string[];
}

/** How a client starts this hail as the agent `identity`. */
export function serverCommand(identity: string): ServerCommand {
  const [command, ...args] = ownCommand();
  const expandable = [command, ...args].find((word) => /\$[\w{]|\{(env|file):/.test(word));
  if (expandable) {
    throw new HailError(
      "could_not_run",
      `agents would take part of the path ${expandable} for a variable. Move hail to another folder.`,
    );
  }
  return { command, args: [...args, "mcp", "--as", identity] };
}

/** The variables that a client must pass on, so that its server has the client's identity, thread and home. */
export const FORWARDED: readonly string[] = [
  "HAIL_SELF",
  "HAIL_THREAD",
  "HAIL_HOP",
  "HAIL_MODE",
  "HAIL_HOME",
  "HAIL_CONFIG",
  RUN_TAGS,
  "SSH_AUTH_SOCK",
];

/** The forwarded variables as an entry's `env`, in a client's own spelling. */
export function forwarding(placeholder: (name: string) => string): Record<string, string> {
  return Object.fromEntries(FORWARDED.map((name) => [name, placeholder(name)]));
}

/** What the server should see. A client turns an unset variable into nothing, or leaves its placeholder. */
export function serverVariables(given: Variables, fallbackIdentity: string | undefined): Variables {
  const variables = Object.fromEntries(
    Object.entries(given).filter(([name, value = ""]) =>
      !FORWARDED.includes(name) || !/^(\$\{[^}]*\})?$/.test(value)
    ),
  );
  return { HAIL_SELF: fallbackIdentity, ...variables };
}
