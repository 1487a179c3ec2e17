import assert from "node:assert/strict";
import { globSync } from "node:fs";
import type { Machine, RunOptions } from "./machine.ts";
import { until } from "./waiting.ts";

/** Starts `hail human ask` with the choices Yes and No. */
export function startAsking(machine: Machine, title: string, flags: string[] = [], options?: RunOptions) {
  return machine.start(["human", "ask", "-t", title, "-c", "Yes,No", ...flags], options);
}

/** Waits until the question is in the journal, and returns its id. */
export async function idOf(machine: Machine, title: string) {
  const find = () => {
    try {
      return machine.query(
        "SELECT id FROM questions WHERE request ->> 'title' = ? AND ended IS NULL",
        title,
      )[0]?.id;
    } catch {
      // The journal is still being made.
      return undefined;
    }
  };
  return String(await until(`"${title}" is asked`, find));
}

export async function endsWith(asker, code: number, stdout = "", stderr = /(?:)/) {
  const result = await asker.done;
  assert.deepEqual([result.code, result.stdout], [code, stdout], result.stderr);
  assert.match(result.stderr, stderr);
}

export function openTitles(machine: Machine) {
  return machine.query(
    "SELECT request ->> 'title' AS title FROM questions WHERE ended IS NULL ORDER BY created",
  ).map(({ title }) => title);
}

/** The files in hail's home that hold `text`. */
export function filesHolding(machine: Machine, text: string) {
  return globSync(".hail/**", { cwd: machine.home }).filter((path) => {
    try {
      return machine.read(path).includes(text);
    } catch {
      // A folder, a socket, or a file that has just gone.
      return false;
    }
  });
}
