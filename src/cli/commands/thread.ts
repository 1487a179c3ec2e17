import { threadMessages } from "../../calls/threads.ts";
import { fullLines, messageJson } from "../message_lines.ts";
import type { Session } from "../session.ts";

export function run({ journal, terminal }: Session, { json }: { json?: boolean }, id: string): void {
  for (const message of threadMessages(journal(), id)) {
    terminal.print(json ? messageJson(message) : fullLines(message));
  }
}
