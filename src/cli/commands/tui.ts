import { usageError } from "../../base/errors.ts";
import type { ScreenHost } from "../../tui/parts.ts";
import { defineCommand } from "../command.ts";
import { canApproveHere } from "../typed_confirmation.ts";

export const tuiCommand = defineCommand({
  synopsis: "tui",
  brief: "Read, reply and approve on one keyboard screen",
  access: "all",
  needs: "daemon",
  async run(cli) {
    const { terminal, environment, runner, journal } = cli;
    const { variables } = environment;
    if (!terminal.isInteractive) {
      throw usageError(
        "the keyboard screen needs a terminal. Over SSH, use ssh -t. In a script, use: hail threads",
      );
    }
    if (variables.TERM === "dumb") {
      throw usageError(
        'the keyboard screen cannot be drawn where TERM is "dumb". Use another terminal, or: hail threads',
      );
    }
    const host: ScreenHost = {
      environment,
      runner,
      journal,
      canApproveHere: (ways) => canApproveHere(ways, variables),
    };
    const { runScreen } = await import("../../tui/run.ts");
    await cli.interruptible((signal) => runScreen(host, signal));
  },
});
