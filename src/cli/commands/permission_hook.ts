import { HailError, messageOf } from "../../base/errors.ts";
import { askWhileAway } from "../../decisions/approvals/prompt_while_away.ts";
import { defineCommand } from "../command.ts";

export const permissionHookCommand = defineCommand({
  synopsis: "_permission-hook",
  brief:
    "Ask a person who is away, for Claude Code's mod. Always exits 0, since another code may be taken for a decision",
  access: "none",
  needs: "daemon",
  readsOwnArguments: true,
  async run(cli) {
    const { basics, warn, terminal } = cli;
    try {
      const input = await terminal.readInput();
      const reply = await cli.interruptible(
        (signal) => askWhileAway(input, basics, signal),
        () => new HailError("interrupted", "it was settled in the terminal, or passed to its shared session"),
      );
      if (reply) terminal.print(JSON.stringify(reply));
    } catch (error) {
      warn(`the prompt stays in the terminal: ${messageOf(error)}`);
    }
  },
});
