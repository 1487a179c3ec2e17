import { HailError } from "../base/errors.ts";
import type { Agent } from "../config/agent.ts";
import { LIVE_PREFIX } from "../config/names.ts";
import { readAgent } from "../config/read_agent.ts";
import { TARGETS } from "../config/target.ts";
import type { Services } from "../core/services.ts";
import { heldWords } from "./needs.ts";
import { pickSession } from "./pick_session.ts";
import { findSession } from "./sessions.ts";

/** `live:NAME` as an agent, under its whole name. */
export async function liveAgent(
  name: string,
  { journal, environment, config: { presets } }: Services,
): Promise<Agent> {
  const session = findSession(journal(), pickSession(journal(), name, environment.cwd).id);
  if (session.state === "ended") {
    throw new HailError("not_found", `${session.name} has ended. See: hail sessions`);
  }
  const hold = session.state === "held" ? heldWords(session) : undefined;
  const defaults = { presets, sshReuse: false, warn() {} };
  const plain = await readAgent("live", { command: name, parser: "text" }, defaults);
  return {
    ...plain,
    name: LIVE_PREFIX + session.name,
    cwd: session.dir,
    target: TARGETS.live,
    live: { id: session.id, program: session.program, thread: session.thread, pid: session.pid, hold },
  };
}
