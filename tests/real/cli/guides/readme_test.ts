import assert from "node:assert/strict";
import {
  changeShop,
  commandsIn,
  holds,
  idIn,
  openGuide,
  readPage,
  setUpNewUser,
  startVps,
  tourOfReadme,
} from "../../../support/guides.ts";
import { Machine } from "../../../support/machine.ts";
import { needs } from "../../../support/programs.ts";

Deno.test("the README begins with one command that runs hail and one that tests it, which CI calls", () => {
  assert.deepEqual(commandsIn(readPage("README.md")).slice(0, 2), ["scripts/hail demo", "scripts/check"]);
  assert.match(readPage(".ci/run"), /^(\w+=\S+ )*scripts\/check\b/m);
});

Deno.test(
  "the README's tour works as written, from no config",
  needs("claude", "codex", "sshd", "tmux"),
  async () => {
    await using machine = new Machine();
    const { claude, codex } = await setUpNewUser(machine);
    const { far, farClaude } = await startVps(machine);
    const diff = await changeShop(machine);
    const { run, ids, assertFinished } = await openGuide(machine, tourOfReadme());

    claude.will("Two faults: no bounds, and a leak.");
    assert.match(await run("git diff | hail claude"), /Two faults: no bounds, and a leak\./);
    holds(claude.requests()[0].userText, "Review this", diff);
    assert.ok(!machine.has(machine.configPath));

    claude.will("The missing bounds.");
    assert.match(await run("hail claude -c"), /The missing bounds\./);
    holds(claude.requests()[0].assistantText, "Two faults");

    claude.will("Safe, I think.");
    codex.will("Not with that leak.");
    const opinions = await run("git diff | hail council");
    assert.match(opinions, /== claude.*\nSafe, I think\./);
    assert.match(opinions, /== codex.*\nNot with that leak\./);

    claude.will(claude.write("src/bounds.h", "// checked\n"), "Fixed.");
    codex.will(codex.write("src/bounds.h", "// later"), "Fixed, surely.");
    ids.RACE = idIn(await run("hail send claude,codex"), "r");
    const table = await run("hail wait RACE");
    assert.match(table, /codex +check failed/);
    assert.match(table, /^k-\w+ +claude +answered +passed/m);
    await run("hail apply RACE");
    assert.equal(machine.read("shop/src/bounds.h"), "// checked\n");
    assert.match(await run("hail discard RACE"), /Discarded codex's worktree/);

    await run("hail init");
    await run("hail install all");
    claude.will(
      claude.mcp("hail", "hail_ask", { agent: "codex", message: "Does it leak?" }),
      "Codex says so.",
    );
    codex.will("In fields_7.c.");
    assert.match(await run("claude -p"), /Codex says so\./);
    assert.match(claude.requests()[1].toolResults[0], /In fields_7\.c\./);

    assert.match(await run("hail add vps"), /Added vps/);
    farClaude.will(farClaude.write("ported_test.c", "// ported\n"), "Ported.");
    const sent = await run("hail send vps");
    assert.doesNotMatch(sent, /warning/);
    assert.equal(await machine.ok(["wait", idIn(sent, "k")]), "Ported.");
    assert.ok(far.has("shop/ported_test.c"));
    assert.match(await run("hail recap"), /^Finished[^]* vps +Port the tests +1 file/m);
    assertFinished();
  },
);
