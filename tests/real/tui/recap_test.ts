import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { makeGitProject } from "../../support/mission_project.ts";
import { needs } from "../../support/programs.ts";
import { openTui } from "../../support/tui.ts";

Deno.test(
  "the recap lists unapplied work and a task to retry, and the screen diffs, applies and retries them",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.agents({
      writer: "printf 'fresh \\033[2Jline\\n' >made.txt; echo Written",
      flaky: '[ -e "$HOME/mended" ] || exec sleep 60; echo Second time',
    });
    await makeGitProject(machine);
    const send = async (args: string[], cwd?: string) =>
      (await machine.json(["send", ...args], { cwd }))[0].id;
    const [written, late] = await Promise.all([
      send(["writer", "--worktree", "--check", "true", "Write it"], machine.path("project")),
      send(["flaky", "--timeout", "2", "Hurry"]),
    ]);
    await machine.hail(["wait", written, late]);
    machine.write("mended", "");
    const before = await machine.ok(["recap"]);
    assert.match(before, new RegExp(`unapplied, check passed: Write it +1 file +hail diff ${written}\n`));
    assert.match(before, new RegExp(`timed out: Hurry +hail retry ${late}$`));

    const tui = await openTui(machine);
    await tui.folder("Recap");
    await tui.pane(1, /1 file[^]*! Write it\n.*unapplied[^]*✗ Hurry\n.*timed out/);
    await tui.lacks(/✓ Write it/);
    await tui.press("d");
    await tui.pane(2, /Diff of k-[^]*\+fresh line/);
    await tui.press("A");
    await tui.shows(/Apply it in[^]*› \S+\/project/);
    assert.ok(!machine.has("project/made.txt"));
    await tui.press("Enter");
    await tui.shows(/Applied 1 file/);
    assert.equal(machine.read("project/made.txt"), "fresh \x1b[2Jline\n");
    await tui.lacks(/unapplied/);

    await tui.folder("Recap");
    await tui.pane(1, /▌✗ Hurry/);
    await tui.press("R");
    await tui.pane(1, /✓ Hurry/);
    await tui.lacks(/Did not finish/);
    assert.doesNotMatch(await machine.ok(["recap"]), /hail retry|unapplied/);
  },
);
