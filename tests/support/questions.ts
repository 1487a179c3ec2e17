import assert from "node:assert/strict";
import { globSync } from "node:fs";
import type { Machine, RunOptions } from "./machine.ts";
import { until } from "./waiting.ts";

/** Starts `hail human ask` with the choices Yes and No. */
export function startAsking(machine: Machine, title: string, flags: string[] = [], options?: RunOptions) {
  return machine.start(["human", "ask", "-t", title, "-c", "Yes,No", ...flags], options);
}

/** The open questions, oldest first. */
export async function openQuestions(machine: Machine) {
  return JSON.parse(await machine.ok(["human", "pending", "--json"]));
}

export async function openTitles(machine: Machine) {
  return (await openQuestions(machine)).map(({ title }) => title);
}

/** Waits until a question is open, with this title if one is given, and returns its id. */
export async function idOf(machine: Machine, title?: string): Promise<string> {
  // A look costs a start of hail, and finds nothing before some asker has made the journal.
  await until("the journal is made", () => machine.has(".hail/hail.db"));
  const find = async () =>
    (await openQuestions(machine)).find((open) => (title ?? open.title) === open.title);
  return (await until(`${title ?? "a question"} is asked`, find)).id;
}

export async function endsWith(asker, code: number, stdout = "", stderr = /(?:)/) {
  const result = await asker.done;
  assert.deepEqual([result.code, result.stdout], [code, stdout], result.stderr);
  assert.match(result.stderr, stderr);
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
