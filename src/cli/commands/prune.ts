import { counted } from "../../base/text/amounts.ts";
import { prune } from "../../calls/prune.ts";
import type { Session } from "../session.ts";

export async function run({ journal, terminal, caller }: Session, { days }: { days: number }): Promise<void> {
  const deleted = await prune(journal(), days, { name: caller, via: "cli" });
  terminal.print(`Deleted ${counted(deleted, "message")} older than ${counted(days, "day")}.`);
}
