import type { Calls } from "./claude.ts";
import type { Session } from "./session.ts";

const START_LIMIT_MS = 45_000;
const CONFIRM_LIMIT_MS = 3000;

/** With any other words, /hail is the skill of that name. */
export const VERBS: readonly string[] = ["connect", "disconnect", "status"];

/** How to run the hail that installed this mod. */
export async function hailCommand({ readFile, root }: Calls): Promise<string[]> {
  return JSON.parse(await readFile(`${root}/hooks/hail.json`)).command;
}

function describe({ connection: { sharing }, choice }: Session): string {
  if (choice && !choice.isShared) return "Not shared.";
  if (!sharing || choice) {
    return choice
      ? "The daemon does not answer. This session is shared once it does. See: hail daemon status"
      : "No daemon is connected, so nothing leaves this session. /hail connect starts one, and shares it.";
  }
  return sharing.isShared
    ? `Shared as ${sharing.name}. /hail disconnect ends that.`
    : `Not shared. It is listed as ${sharing.name}, and /hail connect shares it.`;
}

/** Returns what the person is told. */
export async function runVerb(verb: string, session: Session): Promise<string> {
  const { calls, connection } = session;
  if (verb === "status") return describe(session);
  session.choices.set(session.conversation.id, { isShared: verb === "connect" });
  session.changed();
  if (verb === "disconnect") return describe(session);
  let problem = "";
  if (!connection.sharing) {
    problem = await hailCommand(calls)
      .then((hail) => calls.process.run([...hail, "daemon", "start"], { timeoutMs: START_LIMIT_MS }))
      .then(({ stderr }) => stderr.trim(), () => "hail could not be run. Run: hail install claude-code");
    connection.retryNow();
  }
  await session.until(() => !session.choice, calls.sleep(CONFIRM_LIMIT_MS));
  return session.choice && problem ? `${describe(session)}\n${problem}` : describe(session);
}
