import { type Command, flag } from "./command.ts";

export const ON_FLAG = flag.text("host", "Run it on this SSH host, where hail is deployed");
export const EVERYWHERE_FLAG = flag.switch("Also on your agents' hosts, where hail is deployed");

export function withOnFlag(command: Command): Command {
  return { ...command, flags: { ...command.flags, on: ON_FLAG } };
}
