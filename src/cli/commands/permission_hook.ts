import { messageOf } from "../../base/errors.ts";
import { answerHook } from "../../decisions/approvals/claude_hook.ts";
import { defineCommand } from "../command.ts";

export const permissionHookCommand = defineCommand({
  synopsis: "_permission-hook",
  brief: "Answer Claude Code's hook. Always exits 0, since another code may be taken for a decision",
  access: "none",
  needs: "daemon",
  readsOwnArguments: true,
  async run(cli) {
    const { basics, warn, terminal } = cli;
    try {
      const input = await terminal.readInput();
      const reply = await cli.interruptible((signal) => answerHook(input, basics, signal));
      if (reply) terminal.print(JSON.stringify(reply));
    } catch (error) {
      warn(`the prompt stays in the terminal: ${messageOf(error)}`);
    }
  },
});
