import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname } from "node:path";
import { SKILL, snapshot } from "../../support/installing.ts";
import { Machine } from "../../support/machine.ts";

const SHARED_SKILL = ".agents/skills/hail/SKILL.md";
Deno.test("a project gets a skill, one hint and an entry, and is as before after uninstall", async () => {
  await using machine = new Machine();
  const cwd = dirname(machine.write("project/AGENTS.md", "# Rules"));
  Deno.symlinkSync("AGENTS.md", `${cwd}/CLAUDE.md`);
  machine.write("project/.mcp.json", '{"mcpServers":{"mine":{"command":"x"}}}');
  const before = snapshot(machine.home);
  const requests = [
    ...["claude-code", "codex", "gemini"].map((target) => [target, "--project", "--project-hint"]),
    ["mcp", "--write"],
  ];
  for (const request of requests) await machine.ok(["install", ...request], { cwd });
  assert.equal(machine.read("project/AGENTS.md").match(/hail:start/g)!.length, 1);
  assert.match(machine.read("project/GEMINI.md"), /hail help agents/);
  assert.equal(machine.read(`project/${SHARED_SKILL}`), SKILL);
  assert.deepEqual(Object.keys(JSON.parse(machine.read("project/.mcp.json")).mcpServers), ["mine", "hail"]);
  assert.deepEqual(globSync([".claude*", ".agents", ".codex"], { cwd: machine.home }), []);
  for (const request of requests) await machine.ok(["uninstall", ...request], { cwd });
  assert.deepEqual(snapshot(machine.home), before);

  await machine.ok(["install", ...requests[1]], { cwd });
  machine.write("project/AGENTS.md", `${machine.read("project/AGENTS.md")}Later.\n`);
  await machine.ok(["uninstall", ...requests[1]], { cwd });
  assert.equal(machine.read("project/AGENTS.md"), "# Rules\nLater.\n");
});

Deno.test("install cli links the running copy, and moves another program aside only with --force", async () => {
  await using machine = new Machine();
  const before = snapshot(machine.home);
  assert.match((await machine.hail(["install", "cli"])).stderr, /Put .*\.local\/bin at the front of PATH/);
  await machine.ok(["uninstall", "cli"]);
  assert.deepEqual(snapshot(machine.home), before);

  machine.script("hail", "echo another");
  const onPath = async () => (await machine.spawn("sh", ["-c", "hail version"]).done).stdout;
  await machine.fails(3, ["install", "cli", "--dir", "tools"], /another program/);
  assert.equal((await machine.hail(["install", "cli", "--dir", "tools", "--force"])).stderr, "");
  assert.match(await onPath(), /^hail \d/);
  assert.match(await machine.ok(["install", "cli", "--dir", "tools"]), /^unchanged/);
  await machine.ok(["uninstall", "cli", "--dir", "tools"]);
  assert.equal(await onPath(), "another\n");
});

Deno.test("install says what is wrong with a request", async () => {
  await using machine = new Machine();
  await machine.fails(2, ["install"], /target is missing/);
  await machine.fails(2, ["install", "codx"], /Did you mean "codex"/);
  await machine.fails(2, ["install", "codex", "--write"], /only for the target mcp/);
  await machine.fails(2, ["install", "hermes", "--project"], /no skills from a project/);
  await machine.fails(5, ["install", "codex"], /codex is not on PATH/);
  await machine.fails(5, ["install", "all"], /none of claude, /);
  machine.agents({}, { policy: { cli_access: "read" } });
  for (const args of [["install", "cli"], ["uninstall", "cli"], ["doctor", "--probe"]]) {
    await machine.fails(7, args, /cli_access/, { env: { HAIL_SELF: "claude" } });
  }
});

Deno.test("an uninstall without the flags of its install says what remains", async () => {
  await using machine = new Machine();
  await machine.ok(["install", "cli", "--dir", "~/elsewhere"]);
  assert.match(await machine.ok(["uninstall", "cli"]), /flags of its install:\n.*elsewhere\/hail$/);
});
