import assert from "node:assert/strict";
import { InProcessMachine } from "../../support/in_process.ts";
import { fixture } from "../../support/machine.ts";

Deno.test("settings fill a preset, and advice uses the read-only variant", async () => {
  await using machine = new InProcessMachine();
  machine.configure({
    agents: {
      claw: { preset: "openclaw", agent_id: "boss", advice_agent_id: "advisor", session: 7 },
      newer: { preset: "hermes", message_via: "stdin", model: "small" },
      own: { command: "full", advice_command: "limited" },
    },
  });
  const command = async (...args: string[]) =>
    (await machine.json([...args, "x", "--dry-run"]))[0].command.join(" ");
  assert.match(await command("claw"), /--agent boss --json --timeout 15000 --session-key 7 /);
  assert.match(
    await command("claw", "--mode=advice"),
    /--agent advisor --json --timeout 2400 --session-key hail-/,
  );
  assert.equal(await command("newer"), "hermes chat -Q --model small --query-file -");
  assert.match(await command("newer", "--model", "big"), /--model big /);
  assert.equal(await command("own", "--mode=advice"), "/bin/sh -c limited");
});

Deno.test("a file in presets/ beside the config adds a preset, or replaces a built-in one", async () => {
  await using machine = new InProcessMachine();
  machine.script("mybot", `printf '{"say": "%s %s %s"}' "$1" "$2" "$TONE"`);
  const preset = '\ufeffparser = "json:say"\r\nargs = ["--level", "{level}", "{message}"]\r\n' +
    '[defaults]\r\nbin = "mybot"\r\nlevel = 1\r\n[advice]\r\nenforced = true\r\nenv = { TONE = "calm" }\r\n';
  machine.write(".config/hail/presets/mine.toml", preset);
  machine.write(".config/hail/presets/claude.toml", preset);
  machine.configure({ agents: { a: { preset: "mine", level: 5 }, b: { preset: "claude" } } });
  assert.equal(await machine.ok(["a", "x", "--mode", "advice"]), "--level 5 calm");
  assert.equal(await machine.ok(["b", "x"]), "--level 1 ");

  machine.write(".config/hail/presets/mine.toml", "\n[advise]\n");
  await machine.fails(
    3,
    ["list"],
    /presets\/mine.toml:2: advise is not a known setting. Did you mean "advice"/,
  );
  machine.write(".config/hail/presets/mine.toml", 'gateway = "("');
  await machine.fails(3, ["list"], /gateway is "\(". It must be a regular expression/);
  machine.write(".config/hail/presets/mine.toml", 'args = ["{region}"]');
  await machine.fails(3, ["list"], /agents.a.region is missing/);
});

Deno.test("chatter is never passed off as an answer", async () => {
  await using machine = new InProcessMachine();
  const chatter = `printf '%s\\n' '[plugins] up {x}' '{"level":"warn"}'`;
  machine.fake(`${chatter} '{' '"answer":"a } b"' '}' '[state/db] pending'`, { parser: "json:answer" });
  assert.equal(await machine.ok(["fake", "x"]), "a } b");
  for (const parser of ["json:answer", "openclaw", "agy"]) {
    machine.fake(chatter, { parser });
    await machine.fails(6, ["fake", "x"], /printed no .*only this: \[plugins\] up \{x\}/);
  }
});

Deno.test("a failure that a program reports with exit 0 is a failure", async () => {
  await using machine = new InProcessMachine();
  machine.write("output", fixture("openclaw/timeout.stdout"));
  machine.fake("cat output", { preset: "openclaw" });
  assert.equal((await machine.hail(["fake", "x"])).code, 4);
});
