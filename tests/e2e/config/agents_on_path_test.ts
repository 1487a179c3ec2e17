// The agents that work without an agents file, and the commands that write one.

import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { openTui } from "../../support/tui.ts";
import { until } from "../../support/waiting.ts";

const AS_AGENT = { env: { HAIL_SELF: "a" } };

const names = async (machine: Machine, command = "list") =>
  (await machine.json([command])).filter(({ note }) => !note).map(({ name }) => name);

Deno.test("with no agents file, list and doctor show the person what is on PATH", async () => {
  await using machine = new Machine();
  await machine.fails(3, ["list"], /hail init/);
  for (const program of ["claude", "codex"]) {
    machine.script(program, '[ "$*" = --version ] || touch "$HOME/ran"');
  }
  for (const command of ["list", "doctor"]) {
    assert.deepEqual(await names(machine, command), ["claude", "codex"]);
    await machine.fails(3, [command], /hail init/, AS_AGENT);
  }
  assert.ok(!machine.has("ran") && !machine.has(machine.configPath));
});

Deno.test("the keyboard screen offers the agents on PATH, and asks them", needs("tmux"), async () => {
  await using machine = new Machine();
  machine.script("claude", fakeClaude());
  const tui = await openTui(machine);
  await tui.press("n");
  await tui.shows(/New thread with[^]*claude/);
  await tui.press("Enter", "Hello", "Enter");
  await until("claude has answered", () => machine.kinds().includes("reply"));
});
