import { releaseEndedCalls } from "../../missions/calls/ended_calls.ts";
import type { Journal } from "../../store/journal.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

/** The journal, without the leases of calls that have ended. */
export function tidyJournal(session: Session): Journal {
  releaseEndedCalls(session.journal());
  return session.journal();
}

export function show({ terminal }: Session, { json }: JsonFlags, data: object, text: string): void {
  terminal.print(json ? jsonLine(data) : text);
}
