import { prune } from "../../calls/prune.ts";
import { counted } from "../../text/counted.ts";
import type { Session } from "../session.ts";

export function run({ journal, terminal }: Session, { days }: { days: number }): void {
  terminal.print(`Deleted ${counted(prune(journal(), days), "message")} older than ${counted(days, "day")}.`);
}
