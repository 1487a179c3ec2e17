import assert from "node:assert/strict";
import { blocksIn, holds, idIn, openGuide, readPage, setUpNewUser } from "../../../support/guides.ts";
import { Machine } from "../../../support/machine.ts";
import { needs } from "../../../support/programs.ts";

Deno.test(
  "the guide to agents consulting each other works as written",
  needs("claude", "codex", "tmux"),
  async () => {
    await using machine = new Machine();
    const { claude, codex } = await setUpNewUser(machine);
    const page = readPage("docs/guides/consulting.md");
    const { run, ids, assertFinished } = await openGuide(machine, page);

    await run("hail init");
    assert.match(machine.read(machine.configPath), /agents\.claude[^]*agents\.codex/);
    assert.match(await run("hail install all --dry-run"), /\.claude\.json[^]*\.codex\/config\.toml/);
    assert.ok(!machine.has(".claude/skills/hail"));
    await run("hail install all");

    claude.will(
      claude.mcp("hail", "hail_ask", { agent: "codex", message: "Does it leak?" }),
      "Codex says so.",
    );
    codex.will(codex.shell("touch by-codex; head -1 src/fields_7.c"), "In fields_7.c.");
    assert.match(await run("claude -p"), /Codex says so\./);
    holds(codex.requests()[1].toolResults[0], "field_7_0");
    holds(claude.requests()[1].toolResults[0], "In fields_7.c.");

    codex.will(codex.mcp("hail", "hail_ask", { agent: "claude", message: "Review it" }), "Claude objects.");
    claude.will(claude.write("by-claude", "x"), "It has no bounds.");
    assert.match(await run("codex exec"), /Claude objects\./);
    holds(codex.requests()[1].toolResults[0], "It has no bounds.");
    assert.ok(!machine.has("shop/by-codex") && !machine.has("shop/by-claude"));

    ids.THREAD = idIn(/^.*Does it leak\?/m.exec(await run("hail threads"))![0], "t");
    assert.match(await run("hail thread THREAD"), /claude[^]*codex/);

    await run("hail add codex --set max_calls_per_day");
    assert.match(machine.read(machine.configPath), /^max_calls_per_day = 50$/m);
    machine.configure(`${machine.read(machine.configPath)}\n${blocksIn(page, "toml")[0]}`);
    await run("hail add codex --set permissions");
    claude.will(
      claude.mcp("hail", "hail_ask", { agent: "codex", message: "Add it", mode: "action" }),
      "It has.",
    );
    codex.will(codex.write("src/bounds.h", "// checked"), "Added.");
    assert.match(await run("claude -p"), /It has\./);
    assert.equal(machine.read("shop/src/bounds.h"), "// checked\n");
    assertFinished();
  },
);
