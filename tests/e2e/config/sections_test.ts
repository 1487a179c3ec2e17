import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";

const AGENT = '[agents.fake]\ncommand = "echo answered"\n';
const HUMAN = '[human]\ntransports = ["local"]\n';

Deno.test("a fault in one section of the agents file stops only what needs that section", async () => {
  await using machine = new Machine();
  machine.configure(`${AGENT}${HUMAN}timeout = "soon"\n`);
  assert.equal(await machine.ok(["fake", "Hi"]), "answered");
  await machine.fails(2, ["human", "notify", "-t", "Done"], /:5: human.timeout is "soon"/);

  machine.configure(`${AGENT}timeout = "soon"\n${HUMAN}`);
  await machine.fails(3, ["fake", "Hi"], /:3: agents.fake.timeout is "soon"/);
  await machine.ok(["human", "notify", "-t", "Done"]);
});

Deno.test("a key of hail's fills a placeholder of its name, even with a value that hail cannot use", async () => {
  await using machine = new Machine();
  machine.write(".config/hail/presets/mine.toml", 'args = ["{sandbox}", "{permissions}", "{timeout}"]');
  const mine = { preset: "mine", bin: "echo", sandbox: "workspace", permissions: "ask", timeout: "5m" };
  machine.configure({ agents: { mine } });
  const { stdout, stderr } = await machine.hail(["mine", "Hi"]);
  assert.equal(stdout, "workspace ask 5m\n");
  assert.doesNotMatch(stderr, /agents\.mine/);
});

Deno.test("a placeholder never lets toolsets that can write into advice", async () => {
  await using machine = new Machine();
  machine.configure({ agents: { wide: { preset: "hermes", advice_toolsets: "web,terminal" } } });
  await machine.fails(3, ["wide", "Hi"], /advice_toolsets .* read-only toolsets/);
});
