import type { Calls, Engine } from "./claude.ts";
import { hailCommand } from "./command.ts";
import type { Dialog } from "./dialogs.ts";
import type { Session } from "./session.ts";

/** The hook's own. Claude Code gives a hook ten seconds, not counting the time in which it waits for such a call. */
export type Read = Engine["process"]["read"];

const ignore = (): void => {};

/** Under `--approvals`, has hail ask the person's phone, which it does once they are away. */
async function askWhileAway(dialog: Dialog, calls: Calls, read: Read, over: Promise<unknown>): Promise<void> {
  const { process } = calls;
  const argv = [...await hailCommand(calls), "_permission-hook"];
  const { token } = await process.open({ argv, env: await process.hookEnv() });
  over.then(() => process.signal({ token, signal: "SIGTERM" })).catch(ignore);
  // A subagent's dialog may be hidden for as long as hail runs, so it cannot wait for the person to leave.
  const request = { ...dialog.request, is_on_screen: !dialog.request.agent_id };
  await process.send({ token, text: JSON.stringify(request) });
  await process.end({ token });
  let output = "";
  for (let piece = await read({ token }); !piece.exit; piece = await read({ token })) {
    if (piece.stream === "stdout") output += piece.text;
  }
  if (output) dialog.close(JSON.parse(output).hookSpecificOutput.decision);
}

/** Keeps the hook's time from running out. `cat` ends with its input, even if Claude Code is killed. */
export async function holdOpen({ process }: Calls, read: Read, over: Promise<unknown>): Promise<void> {
  const { token } = await process.open({ argv: ["cat"] });
  over.then(() => process.end({ token })).catch(ignore);
  await read({ token });
}

/** The person's answer from outside the terminal. Undefined, which leaves the dialog alone, on any failure. */
export async function answerFromOutside(
  dialog: Dialog,
  calls: Calls,
  read: Read,
  session: Session | undefined,
): Promise<unknown> {
  const { closed } = dialog;
  async function wait(): Promise<void> {
    if (!session?.isShared && await calls.exists(`${calls.root}/approvals`)) {
      // Once it is shared, the daemon asks.
      const over = session?.until(() => session.isShared, closed) ?? closed;
      await askWhileAway(dialog, calls, read, over).catch(ignore);
    }
    if (!session?.dialogs.open.has(dialog.id)) return;
    // A session may be shared at any time while a dialog is open. But a subagent's may be hidden for as long.
    if (!dialog.request.agent_id) return await holdOpen(calls, read, closed);
    if (!session.isShared) return;
    await holdOpen(calls, read, session.until(() => session.connection.sharing?.isShared === false, closed));
  }
  wait().catch(ignore).then(() => dialog.close());
  return await closed;
}
