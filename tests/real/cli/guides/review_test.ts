import assert from "node:assert/strict";
import { changeShop, holds, idIn, openGuide, readPage, setUpNewUser } from "../../../support/guides.ts";
import { Machine } from "../../../support/machine.ts";
import { needs } from "../../../support/programs.ts";

Deno.test(
  "the guide to reviews works as written, on a diff of 500 KB",
  needs("claude", "codex", "tmux"),
  async () => {
    await using machine = new Machine();
    const { claude, codex } = await setUpNewUser(machine);
    const diff = await changeShop(machine);
    const { run, ids, assertFinished } = await openGuide(machine, readPage("docs/guides/review.md"));

    claude.will(claude.shell("touch by-review"), "Two faults: no bounds, and a leak.");
    assert.match(await run("git diff | hail claude"), /Two faults: no bounds, and a leak\./);
    holds(claude.requests()[0].userText, "Review this", diff);

    claude.will(claude.shell("touch by-follow-up"), "The missing bounds.");
    assert.match(await run("hail claude -c"), /The missing bounds\./);
    const [{ userText, assistantText }] = claude.requests();
    holds(assistantText, "Two faults");
    assert.equal(userText.split(diff).length, 2, "the diff is sent once");

    ids.THREAD = idIn(await run("hail threads"), "t");
    codex.will(codex.shell("touch by-codex"), "Yes, but the leak is worse.");
    assert.match(await run("hail codex --thread"), /Yes, but the leak is worse\./);
    holds(codex.requests()[0].userText, diff, "Two faults", "The missing bounds.");
    for (const name of ["review", "follow-up", "codex"]) assert.ok(!machine.has(`shop/by-${name}`), name);

    claude.will("Safe, I think.", "They differ over the leak.");
    codex.will("Not with that leak.");
    assert.match(await run("git diff | hail council"), /Not with that leak\.[^]*They differ over the leak\./);
    for (const member of [claude, codex]) {
      holds(
        member.requests()[0].userText,
        "Is this safe to merge?",
        diff,
      );
    }
    holds(claude.requests()[1].userText, "Not with that leak.");

    claude.will(claude.write("src/bounds.h", "// checked\n"), "Fixed.");
    assert.match(await run("hail claude --thread"), /Fixed\.[^]*1 file changed[^]*A src\/bounds\.h/);
    const [fix] = claude.requests();
    holds(fix.userText + fix.assistantText, diff, "The missing bounds.", "the leak is worse");

    assert.match(await run("hail search"), /^t-\w+ +Review this .*\n +The missing bounds\./m);
    const usage = await run("hail usage");
    assert.match(usage, /^claude +5 .*\$0\.\d+/m);
    assert.match(usage, /^codex +2 /m);
    assertFinished();
  },
);
