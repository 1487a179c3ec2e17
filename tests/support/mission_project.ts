import assert from "node:assert/strict";
import type { Machine } from "./machine.ts";
import { startMissions } from "./missions.ts";

export const COMMIT = "git -c user.name=Test -c user.email=test@example.invalid commit -q";

export async function inProject(host: Machine, commands: string) {
  const { code, stdout, stderr } = await host.spawn("sh", ["-ec", commands], { cwd: host.path("project") })
    .done;
  assert.equal(code, 0, stderr);
  return stdout;
}

/** `~/project`, with one commit. */
export async function makeGitProject(host: Machine) {
  for (const name of ["src/main.c", "README", "docs/guide"]) host.write(`project/${name}`, `${name}\n`);
  host.write("project/.gitignore", "*.log\n");
  await inProject(host, `git init -q -b main; git add -A; ${COMMIT} -m First`);
}

/** Opens a mission in a new git project, in which only `src` may change. */
export async function startProjectMission(machine: Machine, constraints: object = {}, terms: object = {}) {
  await makeGitProject(machine);
  const hai = startMissions(machine);
  const opened = await hai("open_mission", {
    objective: "Fix the parser",
    artifact: "A patch",
    owner: "me",
    done_criteria: [{ description: "It parses" }, { id: "docs", description: "It is documented" }],
    non_goals: ["a rewrite"],
    constraints: { project_path: machine.path("project"), allowed_paths: ["src"], ...constraints },
    ...terms,
  });
  assert.ok(opened.ok, opened.message);
  const mission = { mission_id: opened.mission_id, contract_version: 1 };
  const leases = () =>
    machine.query("SELECT body FROM mission_leases ORDER BY rowid").map(({ body }) =>
      JSON.parse(String(body))
    );
  return { hai, mission, leases };
}

export async function personInProject(machine: Machine) {
  await makeGitProject(machine);
  const cwd = machine.path("project");
  return {
    ok: (...args: string[]) => machine.ok(["mission", ...args], { cwd }),
    json: async (...args: string[]) => (await machine.json(["mission", ...args], { cwd }))[0],
    run: (...args: string[]) => machine.hail(["mission", ...args], { cwd }),
    fails: (code: number, reason: RegExp, ...args: string[]) =>
      machine.fails(code, ["mission", ...args], reason, { cwd }),
  };
}

/** A line of sh that edits the files in place. GNU's and BSD's `sed -i` share no spelling. */
export function edit(script: string, files: string) {
  return `for file in ${files}; do text=$(sed '${script}' $file) && printf '%s\\n' "$text" >$file; done`;
}
