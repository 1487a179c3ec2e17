import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { inProject, startProjectMission } from "../../support/mission_project.ts";

Deno.test("looking changes nothing in the repository, and runs no program that its config names", async () => {
  await using machine = new Machine();
  const trap = machine.script("trap", 'touch "$HOME/ran"; cat');
  const state = "find .git -type f | sort | xargs cksum";
  machine.fake(`git config core.fsmonitor ${trap}; git config filter.x.clean ${trap}
echo '* filter=x' >.git/info/attributes; echo x >README; ${state} >"$HOME/state"; echo done`);
  await startProjectMission(machine);
  assert.deepEqual((await machine.json(["fake", "--mission", "x"]))[0].mission.drift, [
    ".git/config",
    ".git/info/attributes",
    "README",
  ]);
  assert.deepEqual([machine.has("ran"), await inProject(machine, state)], [false, machine.read("state")]);
});

Deno.test('a project that git ignores is compared, or "not checked" if it is too large', async () => {
  await using machine = new Machine();
  machine.fake("echo x >stray; echo done");
  machine.write("project/scratch.log/src/file", "");
  await startProjectMission(machine, { project_path: machine.path("project/scratch.log") });
  assert.deepEqual((await machine.json(["fake", "--mission", "x"]))[0].mission.drift, ["stray"]);
  await inProject(machine, "cd scratch.log; seq 2000 | xargs touch");
  assert.match((await machine.json(["fake", "--mission", "x"]))[0].mission.reason, /git ignores.*too large/);
});

Deno.test("a folder that is too large to compare is named, and is drift when it comes or goes", async () => {
  await using machine = new Machine();
  machine.fake('. "$HOME/work"; echo done');
  await startProjectMission(machine);
  await inProject(
    machine,
    "echo node_modules >>.gitignore; mkdir node_modules; cd node_modules; seq 5000 | xargs touch",
  );
  machine.write("work", "echo x >src/main.c");
  const named = /too large to compare: node_modules\//;
  assert.match(
    (await machine.hail(["fake", "--mission", "x"])).stderr,
    new RegExp(`no drift \\(${named.source}`),
  );
  assert.match(await machine.ok(["mission", "status"]), named);

  machine.write("work", "mv node_modules own; echo '*' >own/.gitignore");
  const [{ mission }] = await machine.json(["fake", "--mission", "x"]);
  assert.deepEqual([mission.drift, mission.skipped], [["node_modules/", "own/"], ["node_modules/", "own/"]]);
});

Deno.test("hooks are drift where all of the project may change, in a linked work tree too", async () => {
  for (const [project, hooks] of [["project", ".git/hooks"], ["linked", "~/project/.git/hooks"]]) {
    await using machine = new Machine();
    machine.fake("echo x >README; echo x >~/project/.git/hooks/pre-push; echo done");
    Deno.mkdirSync(machine.path(project));
    await startProjectMission(machine, { project_path: machine.path(project), allowed_paths: [] });
    if (project === "linked") {
      await inProject(
        machine,
        "git worktree add -q --detach ../new; cp -a ../new/. ../linked; rm -r ../new; git worktree repair ../linked",
      );
    }
    const [{ mission }] = await machine.json(["fake", "--mission", "x"]);
    assert.deepEqual([mission.changed, mission.drift], [2, [`${hooks.replace("~", machine.home)}/pre-push`]]);
  }
});

Deno.test("in a project that is part of a repository, a change beside it is drift", async () => {
  await using machine = new Machine();
  machine.fake("echo x >main.c; echo x >../README; echo done");
  await startProjectMission(machine, { project_path: machine.path("project/src"), allowed_paths: [] });
  const [{ mission }] = await machine.json(["fake", "--mission", "x"]);
  assert.deepEqual([mission.changed, mission.drift], [2, ["../README"]]);
});
