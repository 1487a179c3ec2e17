import { withAgent } from "./edit_config.ts";
import { editFile } from "./edit_file.ts";

const TEMPLATE = `# The agents that hail can reach. Edit this file, or use \`hail add\` and \`hail remove\`.
# Whoever can write to it can make hail run commands: keep it as private as your SSH config.
#
# [agents.reviewer]
# preset = "claude"
#
# [agents.vps]
# preset = "hermes"
# host = "my-vps"              # an alias from ~/.ssh/config
# path = ["~/.local/bin"]      # folders to put in front of PATH there
# timeout = 300                # seconds
# max_calls_per_day = 50
#
# [agents.mine]
# preset = "command"
# command = "my-agent --stdin" # any program that reads the message on stdin
`;

/** Writes the agents file with an agent for each preset. A file that is already there stays as it is. */
export function createConfig(path: string, presetNames: readonly string[]): Promise<void> {
  return editFile(
    path,
    (existing) =>
      existing ??
        presetNames.reduce((text, name) => withAgent({ path, text }, name, { preset: name }), TEMPLATE),
  );
}
