import assert from "node:assert/strict";
import { blocksIn, holds, openGuide, readPage, setUpNewUser } from "../../../support/guides.ts";
import { Machine } from "../../../support/machine.ts";
import { needs } from "../../../support/programs.ts";

Deno.test("the guide to missions works as written", needs("claude", "codex", "tmux"), async () => {
  await using machine = new Machine();
  const { claude, codex } = await setUpNewUser(machine);
  const page = readPage("docs/guides/missions.md");
  const guide = await openGuide(machine, page);
  const { run } = guide;

  await guide.start("hail mission open");
  await guide.shows(/\n.*make test[^]*Type yes or no/);
  await guide.press("yes", "Enter");
  await guide.output();

  codex.will(codex.write("src/parser.c", "// fixed"), codex.write("NOTES", "Out of bounds"), "It parses.");
  const output = await run("hail codex --mission");
  assert.ok(output.includes(blocksIn(page, "text")[0].trim()), output);
  holds(codex.requests()[0].userText, "Fix the parser", "make test", "a rewrite");
  assert.ok(machine.has("shop/src/parser.c") && machine.has("shop/NOTES"));

  await run("hail mission park");
  assert.match(await machine.ok(["mission", "inbox"]), /Replace the lexer too/);
  assert.match(await run("hail mission status"), /Fix the parser[^]*make test[^]*NOTES/);
  assert.match(await run("hail mission close", 1), /make test/);

  claude.will(claude.write("src/bounds.h", "// checked\n"), "Added.");
  assert.doesNotMatch(await run("hail claude --mission"), /warning/);
  holds(claude.requests()[0].userText, "Fix the parser");
  assert.match(await run("hail mission close"), /complete/i);
  guide.assertFinished();
});
