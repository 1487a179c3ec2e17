// deno-lint-ignore-file no-control-regex

import assert from "node:assert/strict";
import { fixesTheCart } from "../../support/claude_stream.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { openScreen } from "../../support/screen.ts";
import { send } from "../../support/tasks.ts";
import { openTui } from "../../support/tui.ts";

const TMUX = needs("tmux");
const CLAUDE = { parser: "claude" };
const REPLY = "## Result\n\n**One** test fails in `cart.ts`. Run rm -rf build/**/tmp dist/**/cache.";
const RENDERED = "Result\n\nOne test fails in cart.ts. Run rm -rf build/**/tmp dist/**/cache.";
const STEPS = "▸ Edit src/cart.ts\n▸ Bash npm test\n";

const trimmed = (screen: string) => screen.replace(/ +$/gm, "").replace(/hail: thread[^]*|exit=[^]*/, "");

function finish(machine: Machine) {
  for (const name of ["go1", "go2"]) machine.write(name, "");
}

Deno.test(
  "an ask shows each step while it runs, and renders the reply, unless NO_COLOR is set",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake(fixesTheCart(machine, REPLY), CLAUDE);
    const styled = await openScreen(machine, ["fake", "Go"], "NO_COLOR=");
    const plain = await openScreen(machine, ["fake", "Go"], "NO_COLOR=1");
    const redirected = await openScreen(machine, ["fake", "Go"], ">out.md");
    await styled.shows(/▸ Bash npm test *\n. asking fake · \d/);
    await redirected.shows(/▸ Bash npm test/);
    finish(machine);

    const work = `${STEPS}  ✗ failed\n`;
    assert.equal(trimmed(await styled.shows(/exit=0/)), `Looking.\n${work}\n${RENDERED}\n`);
    assert.match(await styled.tmux("capture-pane", "-p", "-e"), /\x1b\[36m(?:\x1b\[49m)?cart\.ts\x1b/);
    assert.equal(trimmed(await plain.shows(/exit=0/)), `Looking.\n${work}\n${REPLY}\n`);
    assert.doesNotMatch(await plain.tmux("capture-pane", "-p", "-e"), /\x1b/);
    assert.deepEqual([trimmed(await redirected.shows(/exit=0/)), machine.read("out.md")], [
      work,
      `${REPLY}\n`,
    ]);
  },
);

Deno.test("the keyboard screen, a council, wait and tail show the same steps and reply", TMUX, async () => {
  await using machine = new Machine();
  machine.agents({ fake: [fixesTheCart(machine, REPLY), CLAUDE], quick: "cat >/dev/null; echo OK" });
  const { id } = await send(machine, "fake", "Go");
  const [wait, tail] = await Promise.all(
    ["wait", "tail"].map((verb) => openScreen(machine, [verb, id], "NO_COLOR=")),
  );
  await wait.shows(/waiting for k-\w+ · \S+ · Bash npm test/);
  await tail.shows(/▸ Bash npm test/);
  const tui = await openTui(machine);
  await tui.press("Enter");
  await tui.pane(2, /◐ working \d+s\n {2}Looking\.\n {2}▸ Edit src\/cart\.ts\n {2}▸ Bash npm test\n/);
  const council = await openScreen(machine, ["council", "--agents=fake,quick", "--mode=action", "Go"]);
  await council.shows(/fake · \S+ · Bash npm test *\n✓ quick/);
  machine.write("go1", "");
  await tui.pane(2, /cart\.ts\n {2}✗ Bash npm test \(failed\)\n/);
  finish(machine);
  assert.equal(trimmed(await wait.shows(/exit=0/)), `${RENDERED}\n`);
  assert.equal(trimmed(await tail.shows(/exit=0/)), `Looking.\n${STEPS}  ✗ failed\n\n${RENDERED}\n`);
  await council.shows(/exit=0/);
});
