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

Deno.test("a word that is neither command nor agent gets the command that was likely meant", async () => {
  await using machine = new Machine();
  const cases: [string[], RegExp][] = [
    [["docter"], /"hail doctor"/],
    [["task"], /"hail tasks"/],
    [["missions"], /"hail mission"/],
    [["pending"], /"hail human pending"/],
    [["answer", "1234"], /"hail human answer"/],
    [["--json", "list"], /comes before its flags: hail list/],
  ];
  for (const [args, hint] of cases) await machine.fails(3, args, hint);
  machine.fake("echo OK");
  for (const [args, hint] of cases) await machine.fails(5, args, hint);
});

Deno.test("a slip on the command line is told what belongs there", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  await machine.fails(2, ["daemon"], /hail daemon <start\|status/);
  await machine.fails(2, ["mission", "release"], /hail mission release <lease>/);
  await machine.fails(2, ["mission", "release", "x"], /the lease "x" is not an id/);
  await machine.fails(2, ["human", "ask", "Deploy?"], /title with -t/);
  await machine.fails(2, ["human", "answer", "1234", "yes"], /--choice or --text/);
  await machine.fails(7, ["fake", "x", "--mode", "advise"], /Did you mean "advice"/);
  assert.equal(await machine.ok(["fake", "x", "--timeout", "1h30m"]), "OK");
});
