import assert from "node:assert/strict";
import type { Machine } from "./machine.ts";

export const IMPORT = ["import", "hai"];
/** Imports, and returns the files that were left out, with the reasons. */
export async function leftOut(machine: Machine) {
  const { code, stderr } = await machine.hail(IMPORT);
  assert.equal(code, 0, stderr);
  return Object.fromEntries([...stderr.matchAll(/left out (\S+): (.*)/g)].map(([, ...pair]) => pair));
}
