import assert from "node:assert/strict";
import { globSync } from "node:fs";
import type { Machine } from "./machine.ts";

export const STEP_FILE = "shop/Projek-Managment/NEXT_STEP.md";

/** Makes a project, and returns the arguments that ask for `content` as its next step. */
export function stepOf(machine: Machine, content = "Ship it") {
  machine.write("shop/README.md", "");
  return { project_path: machine.path("shop"), content };
}

export function codeIn(message: string) {
  return /^HAI owner code: (\w{4}-\w{4})$/m.exec(message)![1];
}

/** The code in the owner's folder for the challenge that a result names. */
export function codeFor(machine: Machine, { challenge_id }) {
  return codeIn(machine.read(`.hai-owner/${challenge_id}.txt`));
}

export function codeFiles(machine: Machine) {
  return globSync("*", { cwd: machine.path(".hai-owner") });
}

/** Moves every challenge into the past. */
export function letTimePass(machine: Machine, seconds: number) {
  machine.query(
    "UPDATE decisions SET created = created - ?, expires = expires - ?, closed = closed - ? WHERE kind = 'gate'",
    seconds,
    seconds,
    seconds,
  );
}

export function gateEvents(machine: Machine) {
  return machine.query("SELECT body FROM mission_events ORDER BY seq").map(({ body }) =>
    JSON.parse(String(body))
  )
    .map(({ event_type, reason }) => [event_type.replace("owner_", ""), reason].filter(Boolean).join(" "));
}

/** Checks a refusal's code and the given fields, and returns it. */
export function refused(result, fields: object = {}, error = "owner_gate_required") {
  const expected = { ok: false, error, ...fields };
  const actual = Object.fromEntries(Object.keys(expected).map((key) => [key, result[key]]));
  assert.deepEqual(actual, expected, JSON.stringify(result));
  return result;
}
