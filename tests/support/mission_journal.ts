import { verifyMissions } from "../../src/missions/verify.ts";
import { SYSTEM_CLOCK } from "../../src/runner/system_clock.ts";
import { Journal } from "../../src/store/journal.ts";
import type { Machine } from "./machine.ts";

/** Every row of every table, by table. */
export function journalRows(machine: Machine) {
  const tables = machine.query("SELECT name FROM sqlite_schema WHERE type = 'table'");
  // Rebuilding an empty table leaves its counter at 0, which records nothing.
  const rowsOf = (name) =>
    machine.query(`SELECT * FROM ${name}${name === "sqlite_sequence" ? " WHERE seq > 0" : ""}`);
  return Object.fromEntries(tables.map(({ name }) => [name, rowsOf(name)]));
}

export function verifyJournal(machine: Machine) {
  const journal = new Journal(machine.path(".hail"), SYSTEM_CLOCK);
  try {
    return verifyMissions(journal);
  } finally {
    journal.close();
  }
}
