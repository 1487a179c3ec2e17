import { verifyMissions } from "../../src/missions/verify.ts";
import { SYSTEM_CLOCK } from "../../src/runner/system_clock.ts";
import { Journal } from "../../src/store/journal.ts";
import type { Machine } from "./machine.ts";

/** Every row of every table, by table. */
export function journalRows(machine: Machine) {
  const tables = machine.query("SELECT name FROM sqlite_schema WHERE type = 'table'");
  return Object.fromEntries(tables.map(({ name }) => [name, machine.query(`SELECT * FROM ${name}`)]));
}

export function verifyJournal(machine: Machine) {
  const journal = new Journal(machine.path(".hail"), SYSTEM_CLOCK);
  try {
    return verifyMissions(journal);
  } finally {
    journal.close();
  }
}
