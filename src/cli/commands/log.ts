import { until } from "../../base/async.ts";
import { closeAbandonedCalls } from "../../store/calls.ts";
import { lastMessageId, latestMessages } from "../../store/messages.ts";
import type { LogFlags } from "../catalog/flags.ts";
import { briefLine, messageJson } from "../message_lines.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, { limit = 20, grep, follow, json }: LogFlags): Promise<void> {
  const { journal, terminal } = session;
  let seenUpTo = 0;
  const showNew = (most: number): number => {
    closeAbandonedCalls(journal());
    const newest = lastMessageId(journal());
    const messages = latestMessages(journal(), most, grep, seenUpTo);
    for (const message of messages) terminal.print(json ? messageJson(message) : briefLine(message));
    seenUpTo = Math.max(newest, messages.at(-1)?.id ?? 0);
    return messages.length;
  };

  const count = showNew(limit);
  if (count === 0 && !json) terminal.remark(grep ? `no message holds "${grep}".` : "no messages yet.");
  if (!follow) return;
  // With no agent to end, a signal may simply end the process.
  await until(() => {
    showNew(Number.MAX_SAFE_INTEGER);
    return terminal.isOutputClosed || undefined;
  }, new AbortController().signal);
}
