import { messageOf } from "../../base/errors.ts";
import { answerHook } from "../../decisions/approvals/claude_hook.ts";
import type { Session } from "../session.ts";

/** `hail _permission-hook`. It always exits 0, since Claude Code may take another code for a decision. */
export async function run(session: Session): Promise<void> {
  const { environment, runner, journal, warn, terminal } = session;
  try {
    const input = await terminal.readInput();
    const reply = await session.interruptible((signal) =>
      answerHook(input, { environment, runner, journal, warn, face: "cli" }, signal)
    );
    if (reply) terminal.print(JSON.stringify(reply));
  } catch (error) {
    warn(`the prompt stays in the terminal: ${messageOf(error)}`);
  }
}
