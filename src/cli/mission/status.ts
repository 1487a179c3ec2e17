import { describeStatus } from "../../missions/status_lines.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import type { Session } from "../session.ts";
import { show, tidyJournal } from "./output.ts";

export async function run(session: Session, flags: JsonFlags): Promise<void> {
  tidyJournal(session);
  const { data, lines } = describeStatus(await session.services());
  show(session, flags, data, lines.join("\n"));
}
