import { HailError } from "../../base/errors.ts";
import { ask } from "../../calls/ask.ts";
import type { Session } from "../session.ts";

/** A scripted agent of `hail demo`. It never knows the answer, and always passes the question to `peer`. */
export async function run(session: Session, [peer = ""]: string[]): Promise<void> {
  await session.terminal.readInput();
  const services = await session.services();
  const request = { agent: peer, message: `${session.caller} here. What do you make of it?` };
  try {
    const { reply } = await session.interruptible((signal) => ask(request, services, { signal }));
    session.terminal.print(`(scripted) ${peer} says: ${reply.replace("(scripted) ", "")}`);
  } catch (error) {
    if (!(error instanceof HailError && error.kind === "refused")) throw error;
    session.terminal.print("(scripted) I may ask no further, so: the disk was full.");
  }
}
