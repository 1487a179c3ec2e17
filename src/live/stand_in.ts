// A session for a terminal of which a driver cannot tell the conversation. It has the terminal's name and no
// conversation, so that neither a share nor a prompt of that name reaches one on a guess.

import { randomHex } from "../base/text/short_ids.ts";
import type { FoundSession, SessionHost, SessionOrigin, SessionReports } from "./driver.ts";

const PREFIX = "unknown-";

export function isStandIn({ id }: { readonly id: string }): boolean {
  return id.startsWith(PREFIX);
}

/** Ends the terminal's last session. The next to join from that terminal takes over. */
export function joinStandIn(
  host: SessionHost,
  terminal: SessionOrigin & Pick<FoundSession, "program" | "dir">,
  close: () => void,
): SessionReports {
  const reports = host.join({ ...terminal, id: PREFIX + randomHex(8), status: "held", since: 0 }, {
    share: () => reports.caughtUp(),
    prompt: () => Promise.resolve({ isBusy: false, isHeld: true, reason: "" }),
    stop() {},
    close,
  });
  return reports;
}
