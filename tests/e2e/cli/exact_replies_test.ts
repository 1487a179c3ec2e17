// A reply is as the agent wrote it, wherever a program may read it, and cannot mislead on a screen.

import assert from "node:assert/strict";
import { toStored } from "../../../src/store/stored_values.ts";
import { gate, HAIL, Machine, ROOT } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { assertApplies, makePatch } from "../../support/patches.ts";
import { needs } from "../../support/programs.ts";
import { openTerminal } from "../../support/screen.ts";
import { addReply, openTui } from "../../support/tui.ts";

Deno.test("git applies a patch from an ask, a task, MCP and the library", async () => {
  await using machine = new Machine();
  const patch = await makePatch(machine);
  machine.agents({ fake: "cat ~/patch", colours: "printf '\\033[1m'; cat ~/patch; printf '\\033[m'" });
  for (const agent of ["fake", "colours"]) await assertApplies(machine, `${agent} x`);
  assert.equal((await machine.hail(["fake", "x"])).stdout, patch);
  assert.equal((await machine.json(["fake", "x"]))[0].reply, patch);

  const [{ id }] = await machine.json(["send", "fake", "x"]);
  await assertApplies(machine, `wait ${id}`);
  assert.equal((await machine.json(["status", id]))[0].result, patch);
  const mcp = startMcp(machine);
  assert.ok((await mcp.call("hail_ask", { agent: "fake", message: "x" })).text.includes(patch));

  const source = `import { ask } from "${ROOT}/mod.ts"; console.log(JSON.stringify(await ask("fake", "x")));`;
  const args = [
    "run",
    "--config",
    `${ROOT}/deno.json`,
    "--cached-only",
    "-A",
    machine.write("ask.js", source),
  ];
  const { stdout } = await machine.spawn(Deno.execPath(), args, {
    env: { DENO_DIR: Deno.env.get("DENO_DIR")! },
  }).done;
  assert.equal(JSON.parse(stdout).reply, patch);
});

Deno.test("a NUL and other controls stay in a pipe and in JSON, and harm neither a follow-up nor masking", async () => {
  await using machine = new Machine();
  const reply = "one\0two\x07 x\b\x85\x9b three\ufdd0\ufdd1\0\n".repeat(2000);
  machine.write("output", reply.replace("two", "\x9b1;31mtwo\x9d0;title\x9c"));
  machine.configure({
    agents: {
      fake: { command: "cat ~/output" },
      next: { preset: "hermes", bin: machine.script("next", 'printf %s "$*" >"$HOME/prompt"; echo Fine') },
    },
  });
  assert.equal((await machine.hail(["fake", "x", "--thread=t"])).stdout, reply);
  assert.equal((await machine.json(["fake", "x"]))[0].reply, reply);
  const [{ id }] = await machine.json(["send", "fake", "x"]);
  assert.equal((await machine.hail(["wait", id])).stdout, reply);
  assert.equal((await machine.json(["status", id]))[0].result, reply);
  // No argument can hold a NUL.
  await machine.ok(["next", "x", "--thread=t"]);
  assert.match(machine.read("prompt"), /onetwo/);
  await machine.ok(["council", "--agents=fake,next", "--synth=next", "x"]);
  assert.match(machine.read("prompt"), /onetwo/);

  machine.write("output", `ghp_${"a1B2".repeat(4)}\x07${"c3D4".repeat(5)}`);
  await machine.ok(["fake", "x", "--thread=secret"]);
  assert.doesNotMatch(await machine.ok(["thread", "secret", "--json"]), /a1B2|c3D4/);
});

const MISLEADING = "rm -rf\rharm\0\x0e\x85less \u202egnp.exe\u2066";

Deno.test(
  "on a terminal, a carriage return hides nothing and nothing is reordered",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.write("output", MISLEADING);
    machine.agents({ fake: `head -c 7 ~/output; ${gate()}; tail -c +8 ~/output`, other: "echo Fine" });
    const commands = [
      "fake x --thread t",
      "thread t",
      "log",
      "tail k-",
      "wait k-",
      "status k-",
      "fake x --json",
    ]
      .concat("council --agents fake,other x");
    const [{ id }] = await machine.json(["send", "fake", "x"]);
    const script = commands.map((command) => `"$0" ${command.replace("k-", id)}; echo =====`).join("; ");
    const screen = await openTerminal(machine, ["sh", "-c", script, HAIL], "0", "", [200, 80]);
    await screen.shows(/rm -rf/);
    machine.write("go", "");
    const parts = (await screen.shows(/exit=/)).split("=====").slice(0, -1);
    assert.equal(parts.length, commands.length);
    for (const part of parts) {
      assert.match(part, /rm -rf(?:\s+|\\r)harm(?:\\u0000\\u000e\\u0085)?less (?:\\u202e)?gnp\.exe/);
    }
    assert.equal(parts[0].match(/harmless/g).length, 1);
    assert.doesNotMatch(parts.join(), /\p{Bidi_Control}/u);

    addReply(machine, "u", toStored(MISLEADING));
    const tui = await openTui(machine);
    await tui.shows(/rm -rf/);
    await tui.press("Enter");
    assert.doesNotMatch(await tui.shows(/rm -rf[^]*harmless gnp\.exe/), /\p{Bidi_Control}/u);
  },
);
