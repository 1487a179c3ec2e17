import assert from "node:assert/strict";
import { jsonLines, type Machine } from "./machine.ts";

/** The details that `doctor --json` gives, by name, each after its verdict. Notes are left out. */
export async function doctor(machine: Machine, args: string[] = [], options = {}) {
  const { code, stdout } = await machine.hail(["doctor", "--json", ...args], options);
  const lines = jsonLines(stdout).filter(({ note }) => !note);
  assert.equal(code, lines.every(({ ok }) => ok) ? 0 : 1);
  return Object.fromEntries(lines.map(({ name, ok, detail }) => [name, `${ok ? "ok" : "FAIL"} ${detail}`]));
}
