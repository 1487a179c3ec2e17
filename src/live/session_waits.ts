// Which live session waits for each open decision that came through hail's own tools and commands.

import { ancestorProcesses } from "../runner/processes.ts";
import { rejectApproval } from "../store/approvals.ts";
import { HAIL_ITSELF } from "../store/audit.ts";
import { hasHolder, readDecision } from "../store/decisions.ts";
import type { Journal } from "../store/journal.ts";
import { type DecisionWait, decisionWaits, type Waiter } from "../store/waiters.ts";
import type { Link } from "./link.ts";

export class SessionWaits {
  /** The processes above each waiter's, the nearest first. Finding them starts `ps`. */
  #ancestors = new Map<string, readonly number[]>();

  constructor(readonly journal: Journal, readonly links: ReadonlyMap<string, Link>) {}

  /** A process is surer than a conversation's id, which a program may only have inherited. */
  #sessionOf({ holder, conversation }: Waiter): Link | undefined {
    const links = [...this.links.values()];
    const parents = links.filter(({ driver }) => !driver.hasConversation);
    if (parents.length > 0 && !this.#ancestors.has(holder)) {
      this.#ancestors.set(holder, [...ancestorProcesses(parseInt(holder)) ?? []]);
    }
    for (const pid of this.#ancestors.get(holder) ?? []) {
      const parent = parents.find(({ session }) => session.pid === pid);
      if (parent) return parent;
    }
    return links.find(({ driver }) => conversation !== undefined && driver.hasConversation?.(conversation));
  }

  /** The waits of each session's running turn, oldest first. */
  find(): Map<Link | undefined, DecisionWait[]> {
    const isAnyWorking = this.links.values().some(({ isWorking }) => isWorking);
    const waits = (isAnyWorking ? decisionWaits(this.journal) : [])
      .filter(({ waiter }) => this.journal.locks.isAlive(waiter.holder));
    const holders = new Set(waits.map(({ waiter }) => waiter.holder));
    this.#ancestors = new Map(this.#ancestors.entries().filter(([holder]) => holders.has(holder)));
    return Map.groupBy(waits, ({ waiter }) => {
      const link = this.#sessionOf(waiter);
      return link?.isOfThisTurn(waiter.since) ? link : undefined;
    });
  }

  /** The id by which the person answers. An approval has no question while a form in the terminal asks for it. */
  toAnswer({ decision, question }: DecisionWait): string | undefined {
    return question ?? (readDecision(this.journal, decision)?.kind === "approval" ? decision : undefined);
  }

  /**
   * For a turn that is being stopped. Claude Code closes an approval's form without a word to the MCP server, which would
   * go on to ask the phone.
   */
  rejectApprovals(link: Link): void {
    for (const { decision: id, isInTask } of this.find().get(link) ?? []) {
      const decision = readDecision(this.journal, id);
      if (decision?.kind !== "approval" || isInTask || !hasHolder(this.journal, decision)) continue;
      rejectApproval(this.journal, id, HAIL_ITSELF);
    }
  }
}
