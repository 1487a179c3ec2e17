import assert from "node:assert/strict";
import { gate, Machine } from "../../support/machine.ts";
import { inProject, makeGitProject } from "../../support/mission_project.ts";
import { send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

/** It notes its message's last word when it starts, and the one that is "hold" waits for the gate. */
const NOTER =
  `word=$(tail -n 1); echo "$word" >>"$HOME/started"; [ "$word" != hold ] || ${gate()}; echo Done`;

Deno.test("tasks that may write in one work tree take turns in order, and hold up nothing else", async () => {
  await using machine = new Machine();
  await makeGitProject(machine);
  await inProject(machine, "git worktree add -q src/linked; ln -s project/docs ../shortcut");
  machine.agents({ a: NOTER, b: NOTER }, { tasks: { max_running: 2 } });
  const first = await send(machine, "a", "--cwd=project/src", "hold");
  const second = await machine.hail(["send", "b", "--cwd=shortcut", "--json", "second"]);
  const place = machine.path("project");
  assert.ok(
    second.stderr.includes(`a is at work in ${place} (task ${first.id}), so this one waits`),
    second.stderr,
  );
  const third = await send(machine, "a", "--cwd=project", "third");
  assert.equal((await machine.json(["status", third.id]))[0].waits_for, `its turn in ${place}`);

  const reader = await send(machine, "b", "--cwd=project", "--mode=advice", "reader");
  const linked = await send(machine, "b", "--cwd=project/src/linked", "linked");
  await machine.ok(["wait", reader.id, linked.id]);
  const asked = await machine.hail(["b", "--cwd=project", "asked"]);
  assert.match(asked.stderr, new RegExp(`warning: a is at work in .*${first.id}.*--worktree`));
  machine.write("go", "");
  await machine.ok(["wait", first.id, JSON.parse(second.stdout).id, third.id]);
  assert.deepEqual(machine.lines("started"), ["hold", "reader", "linked", "asked", "second", "third"]);

  Deno.removeSync(machine.path("go"));
  machine.agents({ a: NOTER }, { tasks: { take_turns: false } });
  await send(machine, "a", "--cwd=project", "hold");
  await machine.ok(["wait", (await send(machine, "a", "--cwd=project", "beside")).id]);
});

Deno.test("a task's own onward tasks do not wait for it, or for one that waits for it", async () => {
  await using machine = new Machine();
  await makeGitProject(machine);
  const onward = (prefix: string) =>
    `${machine.program} wait "$(${prefix} ${machine.program} send b --mode=action x </dev/null | cut -d' ' -f1)"`;
  const boss = `cat >/dev/null; ${gate()}; ${onward("")}; ${onward('env -i "HOME=$HOME" "PATH=$PATH"')}`;
  machine.agents({ a: boss, b: "echo Helped" }, { policy: { act: { a: ["b"] } } });
  const { id } = await send(machine, "a", "--cwd=project", "x");
  const behind = await send(machine, "b", "--cwd=project", "x");
  await until("it waits", async () => (await machine.json(["status", behind.id]))[0].waits_for);
  machine.write("go", "");
  assert.equal(await machine.ok(["wait", id]), "Helped\nHelped");
  await machine.ok(["wait", behind.id]);
});
