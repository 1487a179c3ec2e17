import assert from "node:assert/strict";
import { gate, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { openScreen } from "../../support/screen.ts";
import { isAlive, until, untilGone } from "../../support/waiting.ts";

const TMUX = needs("tmux");

Deno.test("a terminal shows a spinner with the time, then the reply as it arrives, once", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(`${gate("first")}; printf 'one \\033[2J'; ${gate("second")}; echo two; echo 'cost: 1'`, {
    footer: "^cost",
  });
  const screen = await openScreen(machine, ["fake", "x"]);
  await screen.shows(/asking fake · \d\.\ds/);
  machine.write("first", "");
  await screen.shows(/^one *\n/);
  machine.write("second", "");
  assert.match(await screen.shows(/exit=/), /^one two *\ncost: 1 *\nhail: thread t-\w+ *\nexit=0/);
});

Deno.test("Ctrl-C ends the agent and says so", TMUX, async () => {
  await using machine = new Machine();
  machine.fake('echo $$ >"$HOME/agent.pid"; sleep 300');
  const screen = await openScreen(machine, ["fake", "x"]);
  const agent = await machine.pid("agent");
  await screen.press("C-c");
  assert.match(
    await screen.shows(/exit=/),
    /hail: interrupted by SIGINT. *\nhail: to carry on, ask again with --thread t-\w+ *\nexit=130/,
  );
  assert.ok(!isAlive(agent));
});

Deno.test("closing the terminal ends the agent and is journalled", TMUX, async () => {
  await using machine = new Machine();
  machine.fake('echo $$ >"$HOME/agent.pid"; sleep 300');
  const screen = await openScreen(machine, ["fake", "x"]);
  const agent = await machine.pid("agent");
  await screen.close();
  await untilGone(agent);
  await until("the outcome is recorded", () => machine.kinds().length === 2);
  assert.match(machine.lastText(), /SIGHUP/);
});

Deno.test("with no message, hail does not wait at a terminal", TMUX, async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  await (await openScreen(machine, ["fake"])).shows(/there is no message[^]*exit=2/);
});

Deno.test("init offers the agents that it finds", TMUX, async () => {
  await using machine = new Machine();
  for (const name of ["goose", "ollama"]) machine.script(name, "");
  machine.env.PATH = machine.path("tools");
  const screen = await openScreen(machine, ["init"]);
  await screen.shows(/goose[^]*ollama/);
  await screen.press("Space", "Enter");
  await screen.shows(/exit=0/);
  assert.deepEqual((await machine.json(["list"])).map(({ name }) => name), ["ollama"]);
});

Deno.test("add asks for what is missing, and a cancelled add writes nothing", TMUX, async () => {
  await using machine = new Machine();
  let screen = await openScreen(machine, ["add"]);
  await screen.shows(/Which program/);
  await screen.press("C-c");
  await screen.shows(/Nothing was written[^]*exit=130/);
  assert.ok(!machine.has(".config"));
  await screen.close();

  screen = await openScreen(machine, ["add"]);
  const answers = [[/Which program/, "Up"], [/call it/, "mine"], [/SSH host/, "vps"], [
    /shell command/,
    "bot --stdin",
  ]] as const;
  for (const [question, keys] of answers) {
    await screen.shows(question);
    await screen.press(keys, "Enter");
  }
  await screen.shows(/exit=0/);
  assert.equal(
    machine.read(machine.configPath),
    '[agents.mine]\npreset = "command"\nhost = "vps"\ncommand = "bot --stdin"\n',
  );
});
