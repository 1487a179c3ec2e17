import { HailError } from "../../base/errors.ts";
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
