import { HailError } from "../../base/errors.ts";
import { RESPONSE_MARK } from "../../decisions/relay/protocol.ts";
import { relay } from "../../decisions/relay/server.ts";
import type { Session } from "../session.ts";
import { humanServices } from "./context.ts";

/** Ten attachments of the largest size, in base64, each exact and masked. */
const MAX_REQUEST_BYTES = 284_000_000;

export async function serveRelay(session: Session): Promise<void> {
  const { terminal } = session;
  if (terminal.isInputTerminal) {
    throw new HailError("usage", "another machine's hail runs this over SSH. Set host under [human] there.");
  }
  const input = await terminal.readInput(MAX_REQUEST_BYTES);
  const response = await session.interruptible((signal) =>
    relay(input, () => humanServices(session), signal)
  );
  terminal.write(`\n${RESPONSE_MARK}${JSON.stringify(response)}\n`);
}
