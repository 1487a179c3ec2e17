import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { InProcessMachine } from "../../support/in_process.ts";
import type { Machine } from "../../support/machine.ts";
import { personInProject } from "../../support/mission_project.ts";

function ownersCode(machine: Machine) {
  const [file] = globSync(".hai-owner/*.txt", { cwd: machine.home });
  return /\b[2-9A-Z]{4}-[2-9A-Z]{4}\b/.exec(machine.read(file))![0];
}

Deno.test("a contract from a file is the same however the file was saved", async () => {
  await using machine = new InProcessMachine();
  machine.configure({ missions: { gate: "ack_legacy" } });
  const { json, fails } = await personInProject(machine);
  const text = '{\n"objective": "Füße", "done_criteria": [{"id": "a", "description": "d"}]\n}\n';
  for (
    const bytes of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\ufeff${text}`, "utf16le")]
  ) {
    const { objective, done_criteria } = await json(
      "open",
      "--file",
      machine.write("contract.json", bytes),
      "--done=e",
    );
    assert.deepEqual([objective, done_criteria.map(({ id }) => id)], ["Füße", ["a", "dc-2"]]);
    await fails(7, /--ack "reason"/, "close", "--abandon", "No");
    assert.equal((await json("close", "--abandon", "No", "--ack=fine")).status, "abandoned");
  }
  await fails(2, /not a contract/, "open", "--file", machine.write("contract.json", "[]"));
});

Deno.test("a slip that would lift a contract's limit is refused", async () => {
  await using machine = new InProcessMachine();
  const { fails } = await personInProject(machine);
  await fails(2, /no pattern/, "open", "Fix", "--done=d", "--allow=src/*");
  for (
    const [slip, reason] of [
      [{ constraints: { allowed_path: ["src"] } }, /mean "allowed_paths"/],
      [{ done_criteria: [{ description: "d", chek: "false" }] }, /mean "check"/],
      [{ constraint: {} }, /mean "constraints"/],
      [{ allowed_paths: ["src"] }, /under "constraints"/],
    ] as const
  ) {
    await fails(
      2,
      reason,
      "open",
      "Fix",
      "--done=d",
      "--file",
      machine.write("c.json", JSON.stringify(slip)),
    );
  }
});

Deno.test("the day's commands keep notes, the next step, checkpoints and practice", async () => {
  await using machine = new InProcessMachine();
  const { ok, json, fails } = await personInProject(machine);
  await ok("park", "Try", "curl", "--verbose", "--tag", "idea");
  assert.match(await ok("inbox"), /note \[idea\]: Try curl --verbose$/);

  await ok("next", "Write the lexer");
  assert.match(await ok("next"), /no next step[^]*Proposed.*\n +Write the lexer/);
  await fails(7, /Call without --code for/, "next", "--accept", "--code", "2345-6789");
  await fails(7, /repeat this call with --code\./, "next", "--accept");
  await fails(7, /: --code cannot be a code/, "next", "--accept", "--code", "x");
  await ok("next", "--accept", "--code", ownersCode(machine));
  assert.match((await json("next")).content, /^Write the lexer\n/);

  const id = await ok("checkpoint", "before lunch");
  assert.match(await ok("recover"), new RegExp(`${id}\nNote: before lunch[^]*Next step: Write the lexer`));
  assert.deepEqual((await json("stop", "--closed", "--practice", "rebase")).manual_practice, ["rebase"]);
  await fails(2, /a level and evidence/, "practice", "git.rebase", "by hand");
  await ok("practice", "git.rebase", "--level", "3", "by hand");
  assert.equal(await ok("practice"), "fresh  level 3  git.rebase, today");
  assert.match(await ok("practice", "git.rebase"), /level 3 +by hand$/);
});

Deno.test('under cli_access = "read" an agent can look at missions, and change nothing', async () => {
  await using machine = new InProcessMachine();
  machine.configure({ policy: { cli_access: "read" } });
  const asAgent = { env: { HAIL_SELF: "a" } };
  for (const verb of ["status", "log", "inbox", "next", "recover", "verify", "practice"]) {
    await machine.ok(["mission", verb], asAgent);
  }
  for (
    const words of [
      "open x --done y",
      "park x",
      "next x",
      "next --accept",
      "checkpoint",
      "close x",
      "stop",
      "release x",
      "practice a --level 1 x",
    ]
  ) {
    await machine.fails(7, ["mission", ...words.split(" ")], /cli_access/, asAgent);
  }
});
