import assert from "node:assert/strict";
import { AGENT_FIELDS } from "../../../src/config/read_agent.ts";
import { REQUEST_MODES } from "../../../src/config/modes.ts";
import { PERMISSION_LEVELS } from "../../../src/config/agent.ts";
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
    [["config"], /"hail help config"/],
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

Deno.test("the topics work with a broken config, and name every key, level and mode", async () => {
  await using machine = new InProcessMachine();
  machine.configure("broken =");
  const terms = { config: Object.keys(AGENT_FIELDS), permissions: PERMISSION_LEVELS, modes: REQUEST_MODES };
  for (const [topic, names] of Object.entries(terms)) {
    const page = await machine.ok(["help", topic]);
    for (const name of names) assert.match(page, new RegExp(`^  (\\w+, )*${name}(,|  |$)`, "m"), name);
  }
  assert.match(await machine.ok(["help", "timeouts"]), /advice = "30m"[^]*action = "4h"[^]* 15m, [^]* 50s, /);
  await machine.fails(2, ["help", "timeout"], /Did you mean "timeouts"/);
});

Deno.test("the settings that the topics show make a valid agents file", async () => {
  await using machine = new InProcessMachine();
  const pages = await machine.ok(["help", "config"]) + await machine.ok(["help", "timeouts"]);
  machine.configure(pages.match(/^ {2}(\[[\w.]+\]|\w+ = ("[^"]*"|\d+))$/gm)!.join("\n"));
  assert.deepEqual((await machine.ok(["list"])).match(/^\w+/gm), ["reviewer", "vps", "mine"]);
});
