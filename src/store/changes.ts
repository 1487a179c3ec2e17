import type { Changes, Patch } from "../base/changes.ts";
import { statOrNothing } from "../base/files.ts";
import type { Journal } from "./journal.ts";
import type { Message } from "./messages.ts";

export type MessageWithChanges = Message & { readonly changes?: Changes };

/** The message, with what changed in the call that it ends, if hail looked. */
export function withChanges(journal: Journal, message: Message): MessageWithChanges {
  if (message.kind !== "reply" && message.kind !== "error") return message;
  const sql = "SELECT changes AS changesJson FROM calls WHERE end_message = ?";
  return { ...message, changes: journal.value(sql, message.id) };
}

/** Where a local task's call keeps its first look at the files, and what the looks have printed. */
export function keptSurvey({ home }: Journal, ask: number): { folder: string; saidFile: string } {
  return { folder: `${home}/surveys/call-${ask}`, saidFile: `${home}/surveys/call-${ask}.said` };
}

/** The calls that are over, and have left such a survey. */
export function leftSurveys(journal: Journal): number[] {
  const folder = `${journal.home}/surveys`;
  return (statOrNothing(folder) ? [...Deno.readDirSync(folder)] : [])
    .flatMap(({ name }) => /^call-(\d+)\.said$/.exec(name)?.[1] ?? []).map(Number)
    .filter((ask) => !journal.has("SELECT 1 FROM calls WHERE ask = ? AND state != 'ended'", ask));
}

export function lacksChanges(journal: Journal, ask: number): boolean {
  return journal.has("SELECT 1 FROM calls WHERE ask = ? AND changes IS NULL", ask);
}

export function recordChanges(journal: Journal, ask: number, changes: Changes, patch?: Patch): void {
  journal.transaction(() => {
    journal.run("UPDATE calls SET changes = ? WHERE ask = ?", JSON.stringify(changes), ask);
    if (patch) recordPatch(journal, ask, patch);
  });
}

export function recordPatch(journal: Journal, ask: number, { text, isCut, unshownFiles }: Patch): void {
  const sql = `INSERT INTO patches (call, is_cut, unshown_files, text)
    SELECT ask, :isCut, :unshownFiles, :text FROM calls WHERE ask = :ask`;
  journal.run(sql, { ask, isCut, unshownFiles, text });
}

export function hasPatch(journal: Journal, ask: number): boolean {
  return journal.has("SELECT 1 FROM patches WHERE call = ?", ask);
}

export function readPatch(journal: Journal, ask: number): Patch | undefined {
  const sql = "SELECT text, is_cut AS isCut, unshown_files AS unshownFiles FROM patches WHERE call = ?";
  return journal.get(sql, ask);
}
