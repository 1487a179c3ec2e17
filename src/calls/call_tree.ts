import type { CallState } from "../store/calls.ts";
import type { Journal } from "../store/journal.ts";
import type { Message } from "../store/messages.ts";
import { threadMessages } from "./threads.ts";

/** An ask, refusal or note, with the calls that its agent made while working on it. */
export interface CallNode {
  readonly message: Message;
  outcome?: Message;
  readonly isRunning: boolean;
  readonly children: CallNode[];
}

interface Link {
  readonly ask: number;
  readonly parent: number | null;
  readonly end: number | null;
  readonly state: CallState;
}

/** Who asked whom in a thread. Where a message names no parent, names and hops stand in for it. */
export function callTree(journal: Journal, thread: string): CallNode[] {
  const { messages, links } = journal.transaction(() => ({
    messages: threadMessages(journal, thread),
    links: journal.all<Link>(
      "SELECT ask, parent, end_message AS end, state FROM messages CROSS JOIN calls ON ask = id WHERE thread = ?",
      thread,
    ),
  }));
  const linkOf = new Map(links.flatMap((link) => [[link.ask, link], [link.end, link]] as const));
  const nodes = new Map<number | null, CallNode>();
  const latestAsk = (isIt: (ask: Message) => boolean): CallNode | undefined =>
    [...nodes.values()].findLast((node) => node.message.kind === "ask" && isIt(node.message));

  const roots: CallNode[] = [];
  for (const message of messages) {
    const { id, kind, hop, sender, recipient } = message;
    const link = linkOf.get(id);
    if (kind === "reply" || kind === "error") {
      const node = link && nodes.get(link.ask);
      if (node) node.outcome = message;
      continue;
    }
    const parent = nodes.get(link?.parent ?? null) ??
      // What passes between an agent and the person has the hop of the ask that the agent is working on.
      latestAsk((ask) =>
        link
          ? ask.recipient === sender && ask.hop === hop - 1
          : ask.hop === hop && [sender, recipient].includes(ask.recipient)
      );
    const node = { message, isRunning: link !== undefined && link.state !== "ended", children: [] };
    nodes.set(id, node);
    (parent?.children ?? roots).push(node);
  }
  return roots;
}
