import assert from "node:assert/strict";
import { COMMANDS } from "../src/cli/catalog/commands.ts";
import { COMMANDS_PAGE, commandsMarkdown } from "../tools/commands_page.ts";
import { Machine } from "./support/machine.ts";

Deno.test("the overview fits a screen of 80 by 24 with a prompt, and names every command", async () => {
  await using machine = new Machine();
  const overview = await machine.ok(["--help"]);
  const lines = overview.split("\n");
  assert.ok(lines.length <= 22, `${lines.length} lines`);
  assert.deepEqual(lines.filter((line) => line.length > 80), []);
  assert.match(lines[1], /Try: hail demo$/);
  for (const name of COMMANDS.keys()) assert.match(overview, new RegExp(` ${name}(,|$)`, "m"));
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

Deno.test("each way of asking for a command's help gives one text, which shows the flags' values", async () => {
  await using machine = new Machine();
  machine.configure("broken =");
  for (
    const [words, flag] of [["add", "--host <alias>"], ["mission open", "--allow <path>"], [
      "human ask",
      "--title <text>",
    ]]
  ) {
    const command = words.split(" ");
    const help = await machine.ok(["help", ...command]);
    assert.ok(help.includes(flag), help);
    assert.equal(await machine.ok([...command, "--help"]), help);
    assert.equal(await machine.ok([...command, "-h"]), help);
    if (command.length === 2) assert.equal(await machine.ok([command[0], "help", command[1]]), help);
  }
  await machine.fails(2, ["help", "docter"], /Did you mean "doctor"/);
});
