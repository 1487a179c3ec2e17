import type { Services } from "../calls/services.ts";
import type { ApprovalWay } from "../config/human.ts";
import type { Journal } from "../journal/journal.ts";
import type { LiveHub } from "../live/hub.ts";

/** What the daemon gives the page. */
export interface PagePremises {
  readonly journal: Journal;
  readonly hub: LiveHub;
  /** With the config as it is now. */
  readonly services: () => Promise<Services>;
  readonly approveVia: () => readonly ApprovalWay[];
  /** Wakes the daemon, which tells askers and pages. */
  readonly onChange: () => void;
  readonly warn: (message: string) => void;
}
