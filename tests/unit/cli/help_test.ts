import assert from "node:assert/strict";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("each way of asking for a command's help gives one text, which shows the flags' values", async () => {
  await using machine = new InProcessMachine();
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
  await using machine = new InProcessMachine();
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
  await using machine = new InProcessMachine();
  machine.fake("echo OK");
  await machine.fails(2, ["daemon"], /hail daemon <start\|status/);
  await machine.fails(2, ["mission", "release"], /hail mission release <lease>/);
  await machine.fails(2, ["mission", "release", "x"], /the lease "x" is not an id/);
  await machine.fails(2, ["human", "ask", "Deploy?"], /title with -t/);
  await machine.fails(2, ["human", "answer", "1234", "yes"], /--choice or --text/);
  await machine.fails(7, ["fake", "x", "--mode", "advise"], /Did you mean "advice"/);
  assert.equal(await machine.ok(["fake", "x", "--timeout", "1h30m"]), "OK");
});
