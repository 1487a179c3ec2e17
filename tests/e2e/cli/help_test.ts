import assert from "node:assert/strict";
import { COMMANDS } from "../../../src/cli/index.ts";
import { COMMANDS_PAGE, commandsMarkdown } from "../../../tools/commands_page.ts";
import { Machine } from "../../support/machine.ts";

Deno.test("the overview fits a screen of 80 by 24 with a prompt, and names every command", async () => {
  await using machine = new Machine();
  const overview = await machine.ok(["--help"]);
  const lines = overview.split("\n");
  assert.ok(lines.length <= 22, `${lines.length} lines`);
  assert.deepEqual(lines.filter((line) => line.length > 80), []);
  assert.match(lines[1], /Try: hail demo$/);
  for (const [name, { group }] of COMMANDS) {
    if (group) assert.match(overview, new RegExp(` ${name}(,|$)`, "m"));
  }
});

Deno.test("the commands page is what help prints, within 80 columns. Mend it with: deno task docs", async () => {
  await using machine = new Machine();
  const page = Deno.readTextFileSync(COMMANDS_PAGE);
  assert.equal(page, await commandsMarkdown());
  assert.deepEqual(page.split("\n").slice(3).filter((line) => line.length > 80), []);
  for (const words of [["all"], ["ask"], ["mission"], ["mission", "open"], ["human"], ["human", "ask"]]) {
    assert.ok(page.includes(`text\n${await machine.ok(["help", ...words])}\n\`\`\``), words.join(" "));
  }
});
