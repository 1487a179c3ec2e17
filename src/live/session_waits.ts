// Which live session waits for each open decision that came through hail's own tools and commands.

import { ancestorProcesses, type ProcessStart, processStart } from "../runner/processes.ts";
import { rejectApproval } from "../store/approvals.ts";
import { HAIL_ITSELF } from "../store/audit.ts";
import { hasHolder, readDecision } from "../store/decisions.ts";
import type { Journal } from "../store/journal.ts";
import { type DecisionWait, decisionWaits, type Waiter } from "../store/waiters.ts";
import type { Link } from "./link.ts";

/** What is known of one waiter's process. It is kept, since finding it starts programs. */
interface Lineage {
  /** Its own id and those above it, the nearest first. */
  readonly pids: readonly number[];
  readonly starts: Map<number, ProcessStart | undefined>;
}

export class SessionWaits {
  /** By the waiter's holder. */
  #lineages = new Map<string, Lineage>();

  constructor(readonly journal: Journal, readonly links: ReadonlyMap<string, Link>) {}

  #lineageOf(holder: string): Lineage {
    const pid = parseInt(holder);
    const lineage = this.#lineages.get(holder) ??
      { pids: [pid, ...ancestorProcesses(pid) ?? []], starts: new Map() };
    this.#lineages.set(holder, lineage);
    return lineage;
  }

  /** `child` is the process that the session's own has started, on the way to the waiter. */
  #isOfTurn(link: Link, waiter: Waiter, child: number): boolean {
    if (!link.isWorking || !link.driver.hasCaller) return link.work.isOfThisTurn(waiter.since);
    const { starts } = this.#lineageOf(waiter.holder);
    if (!starts.has(child)) starts.set(child, processStart(child, this.journal.clock));
    return link.driver.hasCaller({ ...waiter, started: starts.get(child) });
  }

  /** A process is surer than a conversation's id, which a program may only have inherited. */
  #sessionsOf(waiter: Waiter): Link[] {
    const { holder, conversation, since } = waiter;
    const links = [...this.links.values()];
    const parents = links.filter(({ driver }) => !driver.hasConversation);
    const pids = parents.length > 0 ? this.#lineageOf(holder).pids : [];
    for (const [i, child] of pids.slice(0, -1).entries()) {
      const inProcess = parents.filter(({ session }) => session.pid === pids[i + 1]);
      if (inProcess.length === 0) continue;
      return inProcess.filter((link) =>
        link.work.isOfBackground(since) || this.#isOfTurn(link, waiter, child)
      );
    }
    const link = links.find(({ driver }) =>
      conversation !== undefined && driver.hasConversation?.(conversation)
    );
    return link?.work.isOfThisTurn(since) ? [link] : [];
  }

  /** The waits of each session's running turn and of its background work, oldest first. */
  find(): Map<Link, DecisionWait[]> {
    const isAnyActive = this.links.values().some(({ work }) => work.isActive);
    const waits = (isAnyActive ? decisionWaits(this.journal) : [])
      .filter(({ waiter }) => this.journal.locks.isAlive(waiter.holder));
    const holders = new Set(waits.map(({ waiter }) => waiter.holder));
    this.#lineages = new Map(this.#lineages.entries().filter(([holder]) => holders.has(holder)));
    const found = new Map<Link, DecisionWait[]>();
    for (const wait of waits) {
      for (const link of this.#sessionsOf(wait.waiter)) found.set(link, [...found.get(link) ?? [], wait]);
    }
    return found;
  }

  /** The id by which the person answers. An approval has no question while a form in the terminal asks for it. */
  toAnswer({ decision, question }: DecisionWait): string | undefined {
    return question ?? (readDecision(this.journal, decision)?.kind === "approval" ? decision : undefined);
  }

  /**
   * For a turn that is being stopped. An approval outlasts the call that asked for it, so the MCP server may hear of no
   * cancel, and would go on to ask the phone.
   */
  rejectApprovals(link: Link): void {
    for (const { decision: id, waiter, isInTask } of this.find().get(link) ?? []) {
      if (link.work.isOfBackground(waiter.since)) continue;
      const decision = readDecision(this.journal, id);
      if (decision?.kind !== "approval" || isInTask || !hasHolder(this.journal, decision)) continue;
      rejectApproval(this.journal, id, HAIL_ITSELF);
    }
  }
}
