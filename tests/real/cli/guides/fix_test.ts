import assert from "node:assert/strict";
import { holds, idIn, inShop, openGuide, readPage, setUpNewUser } from "../../../support/guides.ts";
import { Machine } from "../../../support/machine.ts";
import { needs } from "../../../support/programs.ts";

Deno.test("the guide to fixing and racing works as written", needs("claude", "codex", "tmux"), async () => {
  await using machine = new Machine();
  const { claude, codex } = await setUpNewUser(machine);
  const guide = await openGuide(machine, readPage("docs/guides/fix.md"));
  const { run, ids } = guide;

  claude.will(claude.write("README", "The shop\n"), "Fixed the typo.");
  await guide.start('hail claude "Fix');
  await guide.shows(/The shop[^]*Allow\?/);
  assert.ok(!machine.has("shop/README"));
  await guide.press("y", "Enter");
  assert.match(await guide.output(), /Fixed the typo\.[^]*A README/);

  claude.will(claude.write("src/parser.c", "// better\n"), "All done.");
  assert.match(
    await run("hail claude --permissions edit --check", 4),
    /All done\.[^]*FAIL: reads past the end/,
  );
  claude.will(claude.write("src/bounds.h", "// checked\n"), "Now it is.");
  assert.match(await run("hail claude -c"), /check passed/);
  holds(claude.requests()[0].userText, "FAIL: reads past the end");

  claude.will(claude.write("LICENSE", "MIT\n"), "Added MIT.");
  const inWorktree = await run("hail send claude --worktree");
  assert.doesNotMatch(inWorktree, /warning/);
  ids.TASK = idIn(inWorktree, "k").slice(0, 6);
  assert.match(await run("hail wait"), /Added MIT\./);
  assert.match(await run("hail diff"), /^\+MIT/m);
  assert.ok(!machine.has("shop/LICENSE"));
  await run("hail apply");
  assert.equal(machine.read("shop/LICENSE"), "MIT\n");

  const changelog = claude.write("CHANGELOG", "First\n");
  claude.will(changelog, "I could not.");
  const sent = await run("hail send claude");
  assert.match(sent, /warning: claude will not be able to edit files, since .*--permissions edit/);
  ids.TASK = idIn(sent, "k");
  assert.match(await run("hail wait", 4), /blocked/);
  claude.will(changelog, "Added it.");
  const retried = await run("hail retry");
  assert.doesNotMatch(retried, /warning/);
  assert.equal(await machine.ok(["wait", /^k-\w+/m.exec(retried)![0]]), "Added it.");
  assert.ok(machine.has("shop/CHANGELOG"));

  claude.will(claude.write("src/empty.c", "// handled\n"), claude.shell("make test"), "Handled.");
  codex.will(codex.shell("rm src/bounds.h"), "Simplified.");
  const race = await run("hail send claude,codex");
  assert.deepEqual(race.match(/\w+(?= may edit, and hail runs the check.*--permissions full)/g), ["claude"]);
  ids.RACE = idIn(race, "r");
  const table = await run("hail wait RACE");
  assert.match(table, /^k-\w+ +claude +answered +passed/m);
  assert.match(table, /claude was denied: Bash\. Its work passed the check/);
  assert.doesNotMatch(table, /blocked/);
  assert.match(table, /^k-\w+ +codex +check failed/m);
  assert.match(await run("hail diff RACE"), /^\+\/\/ handled/m);
  await run("hail apply RACE");
  await run("hail discard RACE");
  assert.equal(await inShop(machine, "cat src/empty.c; make test"), "// handled\nAll tests pass\n");
  assert.equal(await inShop(machine, "git branch; git rev-list --count HEAD"), "* main\n1\n");
  guide.assertFinished();
});
