import type { ApprovalWay } from "../config/human.ts";
import type { Services } from "../core/services.ts";
import type { LiveHub } from "../live/hub.ts";
import type { Journal } from "../store/journal.ts";

/** What the daemon gives the page. */
export interface PageContext {
  readonly journal: Journal;
  readonly hub: LiveHub;
  /** With the config as it is now. */
  readonly services: () => Promise<Services>;
  readonly approveVia: () => readonly ApprovalWay[];
  /** Wakes the daemon, which tells askers and pages. */
  readonly onChange: () => void;
  readonly warn: (message: string) => void;
}
