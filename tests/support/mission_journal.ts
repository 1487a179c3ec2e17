import { Journal } from "../../src/journal/journal.ts";
import { verifyMissions } from "../../src/missions/verify.ts";
import type { Machine } from "./machine.ts";

/** Every row of every table, by table. */
export function journalRows(machine: Machine) {
  const tables = machine.query("SELECT name FROM sqlite_schema WHERE type = 'table'");
  return Object.fromEntries(tables.map(({ name }) => [name, machine.query(`SELECT * FROM ${name}`)]));
}

export function verifyJournal(machine: Machine) {
  const journal = new Journal(machine.path(".hail"));
  try {
    return verifyMissions(journal);
  } finally {
    journal.close();
  }
}
