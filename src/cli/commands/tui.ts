import { HailError } from "../../base/errors.ts";
import type { Host } from "../../tui/parts.ts";
import { runScreen } from "../../tui/run.ts";
import type { Session } from "../session.ts";
import { canApproveHere } from "../typed_confirmation.ts";

export async function run(session: Session): Promise<void> {
  const { terminal, environment, runner, journal } = session;
  const { variables } = environment;
  if (!terminal.isInteractive) {
    throw new HailError(
      "usage",
      "the keyboard screen needs a terminal. Over SSH, use ssh -t. In a script, use: hail threads",
    );
  }
  if (variables.TERM === "dumb") {
    throw new HailError(
      "usage",
      'the keyboard screen cannot be drawn where TERM is "dumb". Use another terminal, or: hail threads',
    );
  }
  const host: Host = {
    environment,
    runner,
    journal,
    canApproveHere: (ways) => canApproveHere(ways, variables),
  };
  await session.interruptible((signal) => runScreen(host, signal));
}
