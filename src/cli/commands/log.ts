import { closeAbandonedCalls } from "../../calls/open_calls.ts";
import { latestMessages } from "../../journal/messages.ts";
import { briefLine, messageJson } from "../message_lines.ts";
import type { LogFlags } from "../flags.ts";
import type { Session } from "../session.ts";

export function run({ journal, terminal }: Session, { limit = 20, grep, json }: LogFlags): void {
  closeAbandonedCalls(journal());
  const messages = latestMessages(journal(), limit, grep);
  for (const message of messages) terminal.print(json ? messageJson(message) : briefLine(message));
  if (messages.length === 0 && !json) {
    terminal.remark(grep ? `no message holds "${grep}".` : "no messages yet.");
  }
}
