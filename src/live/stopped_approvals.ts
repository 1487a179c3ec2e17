import { ancestorProcesses } from "../runner/processes.ts";
import { openApprovals, rejectApproval } from "../store/approvals.ts";
import { HAIL_ITSELF } from "../store/audit.ts";
import { hasHolder } from "../store/decisions.ts";
import type { Link } from "./link.ts";

/**
 * Ends the approvals that a session has asked for in the turn that is being stopped. Claude Code closes their form without
 * a word to the MCP server, which would go on to ask the phone. They are known by their holder, which the session started.
 */
export function rejectTurnsApprovals({ journal, session: { pid }, isWorking, lastTurnEnded }: Link): void {
  if (pid === undefined || !isWorking) return;
  for (const approval of openApprovals(journal)) {
    const { id, state, created, holder = "" } = approval;
    if (state !== "awaiting" || created < lastTurnEnded || !hasHolder(journal, approval)) continue;
    if (ancestorProcesses(parseInt(holder))?.has(pid)) rejectApproval(journal, id, HAIL_ITSELF);
  }
}
