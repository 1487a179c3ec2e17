import assert from "node:assert/strict";
import { filesToApply } from "../../../src/calls/workspace/apply.ts";
import { ScriptOutput } from "../../../src/calls/workspace/git_script.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { gate, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import {
  COMMIT,
  edit,
  inProject,
  makeGitProject,
  startProjectMission,
} from "../../support/mission_project.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";
import { onLinux } from "../../support/system.ts";
import { send } from "../../support/tasks.ts";
import { until, untilGone } from "../../support/waiting.ts";

const WORK = 'cat >"$HOME/prompt"; . "$HOME/work"';
const FOLDER = ".local/state/hail/worktrees";

const NUMBERED = `for name in edited gone moved script renamed; do seq 30 | sed "s/^/$name/" >$name; done
git add -A; ${COMMIT} -m Second`;
const EVERY_KIND = `${edit("1s/.*/agent/", "edited renamed")}; rm gone; mv moved docs/moved; chmod +x script
seq 200000 | gzip -n >picture; ln -s README link; printf 'caf\\351\\r\\n' >latin; : >empty
echo one >"$(printf 'a "b"\\n\\té')"; rm -r src; echo file >src; git add edited; ${COMMIT} -m Third edited`;
/** Each file with its kind, mode and content. */
const FILES =
  `find . -name .git -prune -o ! -type d -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort`;
const GIT_STATE = "cksum .git/index; git stash list; git rev-parse HEAD";

const worktreesOf = (host: Machine) =>
  host.has(FOLDER) ? [...Deno.readDirSync(host.path(FOLDER))].map(({ name }) => name) : [];

async function assertNothingLeft(host: Machine) {
  assert.deepEqual(worktreesOf(host), []);
  assert.equal(
    await inProject(host, "git for-each-ref refs/hail 'refs/heads/hail-*'; git worktree list | sed 1d"),
    "",
  );
}

/** The agent `fake` runs a script of the test's. Commands run in `~/project`. */
function inWorktrees(machine: Machine, tables: object = {}) {
  machine.agents({ fake: WORK, other: WORK }, tables);
  const at = { cwd: machine.path("project") };
  async function ask(work: string, ...flags: string[]) {
    machine.write("work", `${work}\necho done`);
    return (await machine.json(["fake", ...flags.length > 0 ? flags : ["--worktree"], "x"], at))[0];
  }
  return { at, ask };
}

Deno.test("a worktree starts from the uncommitted state, in the caller's subfolder, and leaves the project alone", async () => {
  await using machine = new InProcessMachine();
  await makeGitProject(machine);
  const setup = 'echo "$HAIL_PROJECT" >setup.log; echo locked >>docs/guide';
  const { at, ask } = inWorktrees(machine, {
    worktree: { copy: ["secret*.log", "absent"], setup: "exit 1", projects: { "~/project": { setup } } },
  });
  await inProject(
    machine,
    `echo staged >>README; git add README; echo unstaged >>README; echo new >src/draft
    echo key >secret.log; echo big >build.log; printf '#!/bin/sh\\ntouch ~/hooked' >.git/hooks/post-checkout; chmod +x .git/hooks/*`,
  );
  const before = await inProject(machine, `${GIT_STATE}; ${FILES}`);
  machine.write("work", "basename $PWD; git status --short; cat ../*.log; echo x >>main.c");
  const { stdout, stderr } = await machine.hail(["fake", "--worktree", "--thread=t1", "x"], {
    cwd: machine.path("project/src"),
  });
  assert.equal(stdout, `src\nMM ../README\n M ../docs/guide\n?? draft\nkey\n${at.cwd}\n`, stderr);
  assert.match(
    stderr,
    /M src\/main.c +\+1\nin a worktree. Next: hail diff t1, hail apply t1 or hail discard t1\n/,
  );
  assert.deepEqual([await inProject(machine, `${GIT_STATE}; ${FILES}`), machine.has("hooked")], [
    before,
    false,
  ]);

  const followUp = await ask(`echo y >>main.c; ${COMMIT} -m More main.c`, "--thread=t1");
  assert.equal(followUp.changes.worktree.id, "t1");
  machine.write("work", "cat main.c");
  assert.equal(await machine.ok(["other", "--thread=t1", "x"]), "src/main.c\nx\ny");
  await machine.fails(2, ["fake", "--thread=t1", "--cwd=docs", "x"], /works in a worktree/, at);
  assert.match(await machine.ok(["diff", "t1"]), /^diff --git a\/src\/main.c .*\n src\/main.c\n\+x\n\+y$/s);
  assert.equal(await machine.ok(["diff", "t1", "--stat"]), "1 file changed, +2\n  M src/main.c  +2");

  assert.match((await machine.hail(["prune", "--days=0"])).stderr, /kept 1 worktree/);
  assert.match(await machine.ok(["diff"]), /^t1 .*project\/src .*fake +1 file$/);
  assert.equal(await machine.ok(["discard", "t1"]), "Discarded fake's worktree of t1.");
  await assertNothingLeft(machine);
  assert.equal(await inProject(machine, `${GIT_STATE}; ${FILES}`), before);

  await ask("echo here >first", "--thread=mixed");
  await ask("echo apart >second", "--thread=mixed", "--worktree");
  assert.match(await machine.ok(["diff", "mixed"]), /^diff --git a.first .*\n\+here\ndiff .*\n\+apart$/s);
});

Deno.test("apply merges every kind of change into a folder that has moved on, once, and again after a follow-up", async () => {
  await using machine = new InProcessMachine();
  await makeGitProject(machine);
  await inProject(machine, NUMBERED);
  const { at, ask } = inWorktrees(machine);
  const { thread } = await ask(EVERY_KIND);
  await inProject(
    machine,
    `git mv renamed docs/renamed; ${COMMIT} -m Moved; ${edit("30s/.*/person/", "edited")}
    echo staged >>README; git add README; echo draft >draft
    cp -a . ../expected; cd ../expected; mv docs/renamed .; ${EVERY_KIND}; mv renamed docs`,
  );
  const before = await inProject(machine, GIT_STATE);
  const [{ changes }] = await machine.json(["apply", thread], { cwd: machine.path("project/docs") });
  assert.equal(await inProject(machine, FILES), await inProject(machine, `cd ../expected; ${FILES}`));
  assert.deepEqual([changes.count, await inProject(machine, GIT_STATE), worktreesOf(machine)], [
    12,
    before,
    [],
  ]);
  assert.equal(await inProject(machine, "git branch"), "* main\n");

  await inProject(machine, `${edit("1s/.*/mine/", "edited")}; rm empty`);
  assert.match((await machine.hail(["apply", thread], at)).stderr, /nothing to apply/);
  assert.deepEqual(await machine.json(["diff"]), []);
  const { reply } = await ask(
    `git log -1 --format=%s; ${edit("15s/.*/later/", "edited")}; echo x >notes.log`,
    "--thread",
    thread,
  );
  assert.equal(reply, "Third\ndone\n");
  const { stdout, stderr } = await machine.hail(["apply", thread], at);
  assert.equal(stdout, "1 file changed, +1 -1\n  M edited  +1 -1\n");
  assert.match(stderr, /such as notes.log, are not applied/);
  assert.ok(machine.has(`${FOLDER}/${worktreesOf(machine)}/notes.log`));
  assert.equal(await inProject(machine, "grep -v edited edited"), "mine\nlater\nperson\n");
  await inProject(machine, "git checkout edited");
  await machine.ok(["apply", thread, "--again"], at);
  assert.deepEqual([await inProject(machine, "grep -v edited edited"), machine.has("project/empty")], [
    "agent\nlater\n",
    true,
  ]);
  await machine.ok(["prune", "--days=0"]);
  await assertNothingLeft(machine);
});

Deno.test("a conflict, or an ignored file in the way, changes no file, and the work stays", async () => {
  await using machine = new InProcessMachine();
  await makeGitProject(machine);
  const { at, ask } = inWorktrees(machine);
  const { thread } = await ask(
    "echo agent >README; rm docs/guide; echo new >new; echo agent >own.log; mkdir out; echo x >out/x; git add -f own.log out",
  );
  const failsUntouched = async (change: string, code: number, reason: RegExp) => {
    const before = await inProject(machine, `${change}; ${FILES}`);
    await machine.fails(code, ["apply", thread], reason, at);
    assert.equal(await inProject(machine, FILES), before);
  };
  await failsUntouched("echo mine >own.log", 6, /nothing was applied.*own.log: already exists/);
  await failsUntouched(
    "rm own.log; mkdir ../outside; ln -s ../outside out; echo out >.git/info/exclude",
    6,
    /symbolic link/,
  );
  // git apply meets this only when it has begun to write.
  await failsUntouched("rm out; mkdir new; echo mine >new/kept.log", 6, /nothing was applied/);
  await failsUntouched(
    "rm -r new; echo mine | tee README >docs/guide",
    1,
    /in\n +README\n +docs\/guide\n.*--markers/,
  );
  await machine.fails(2, ["apply", thread], /not in a git repository/);
  await inProject(machine, "git init -q ../another");
  await machine.fails(2, ["apply", thread], /another project/, { cwd: machine.path("another") });

  assert.equal((await machine.hail(["apply", thread, "--markers"], at)).code, 1);
  assert.equal(
    await inProject(machine, "cat README docs/guide new"),
    "<<<<<<< yours\nmine\n=======\nagent\n>>>>>>> fake\nmine\nnew\n",
  );
  assert.equal((await machine.json(["diff"]))[0].id, thread);
});

Deno.test("a worktree without work goes, one with a repository inside stays, and failures say why", async () => {
  await using machine = new InProcessMachine();
  const { at, ask } = inWorktrees(machine);
  machine.write("project/file", "");
  await machine.fails(2, ["fake", "--worktree", "x"], /not in a git repository/, at);
  await inProject(machine, "git init -q -b main");
  await machine.fails(2, ["fake", "--worktree", "x"], /has no commit yet/, at);
  await makeGitProject(machine);
  inWorktrees(machine, { worktree: { setup: "echo no such package; exit 3" } });
  await machine.fails(
    6,
    ["fake", "--worktree", "x"],
    /set-up command ended with code 3.*\n.*no such package/,
    at,
  );
  assert.equal(machine.has("prompt"), false);
  machine.configure({ agents: { far: { preset: "claude", host: "box", forced_command: true } } });
  await machine.fails(2, ["far", "--worktree", "x"], /pinned key.*Leave out --worktree/, at);

  inWorktrees(machine);
  const { thread, changes } = await ask("");
  assert.equal(changes.worktree, undefined);
  await assertNothingLeft(machine);
  await machine.fails(5, ["diff", thread], /no worktree any more/);
  await ask("git init -q library; echo x >library/x; echo y >y", "--thread", thread);
  assert.match((await machine.hail(["apply", thread], at)).stderr, /work in library\/ is left out/);
  await machine.ok(["prune", "--days=0"]);
  assert.deepEqual([machine.read("project/y"), machine.read(`${FOLDER}/${worktreesOf(machine)}/library/x`)], [
    "y\n",
    "x\n",
  ]);

  await ask("echo x >>README", "--thread=plain");
  assert.equal(await machine.ok(["diff", "plain", "--stat"]), "1 file changed, +1\n  M README  +1");
  await machine.fails(5, ["apply", "plain"], /ran without --worktree/, at);

  const committing = await ask(`${COMMIT} -am Tidy`);
  assert.match((await machine.hail(["apply", committing.thread], at)).stderr, /stays in .* with its commits/);
  assert.equal(
    await inProject(machine, `git log -1 --format=%s ${committing.changes.worktree.branch}`),
    "Tidy\n",
  );
});

Deno.test("work from another machine may name no file outside the project or in .git", () => {
  const work = (name: string, mode = "100644") =>
    new ScriptOutput(`entry\t000000 ${mode} ${"0".repeat(40)} ${"a".repeat(40)} A\t${name}\nhex\t\n 50 41\n`);
  for (
    const name of [
      "../x",
      "/etc/x",
      "a/../../x",
      ".git/config",
      "a/.GIT/x",
      "GIT~1/x",
      '"\\056git/x"',
      '".g\\342\\200\\214it/x"',
      "a\tb",
    ]
  ) {
    assert.throws(() => filesToApply(work(name)), /not a file that a project may hold/, name);
  }
  assert.throws(() => filesToApply(work("x", "040000")), /not a file/);
  assert.deepEqual(filesToApply(work(".github/x")).pack, new Uint8Array([0x50, 0x41]));
});

Deno.test("a task's worktree is not applied while it runs, and by an agent only if it is its own", async () => {
  await using machine = new Machine();
  await makeGitProject(machine);
  const { at } = inWorktrees(machine, { worktree: { setup: 'echo $$ >"$HOME/setup.pid"; exec sleep 600' } });
  const [slow] = await machine.json(["send", "fake", "--worktree", "x"], at);
  const setup = await machine.pid("setup");
  await machine.ok(["cancel", slow.id]);
  await untilGone(setup);
  await assertNothingLeft(machine);

  inWorktrees(machine, { policy: { act: { other: ["fake"] } } });
  machine.write("work", `echo x >>README; echo $$ >"$HOME/agent.pid"; ${gate()}; echo done`);
  const as = (name: string, more = {}) => ({ ...at, env: { HAIL_SELF: name, ...more } });
  const request = { agent: "fake", message: "x", mode: "action", worktree: true };
  const [{ id }] = await machine.json(["send", "fake", "--worktree", "--mode=action", "x"], as("other"));
  await machine.pid("agent");
  await machine.fails(75, ["apply", id], /still working.*hail wait/, at);
  assert.match(await machine.ok(["diff", id.slice(0, 6)]), /\+x$/);
  machine.write("go", "");
  assert.match((await machine.hail(["wait", id])).stderr, new RegExp(`hail apply ${id}`));
  await machine.fails(7, ["discard", id], /only the work that it asked for/, as("fake"));
  await machine.fails(7, ["apply", id], /advice only/, as("other", { HAIL_MODE: "advice" }));
  await machine.ok(["apply", id], as("other"));
  const status = await machine.ok(["status", id]);
  assert.match(status, /M README +\+1\nin a worktree, which has since been applied or discarded\n/);
  const [{ changes }] = await machine.json(["wait", id]);
  assert.deepEqual([changes.count, changes.worktree, changes.worktree_closed], [1, undefined, true]);
  assert.match((await machine.hail(["diff"])).stderr, /no worktree has work to apply.*hail diff THREAD/);

  machine.fake(WORK, at, { policy: { act: { other: ["fake"] } } });
  const { data } = await startMcp(machine, { HAIL_SELF: "other" }).call("hail_ask", request);
  assert.deepEqual([data.changes.worktree.id, machine.read("project/README")], [data.thread, "README\nx\n"]);
});

Deno.test("a mission's paths hold inside a worktree, and the person's commits meanwhile are no drift", async () => {
  await using machine = new Machine();
  await startProjectMission(machine);
  const { ask } = inWorktrees(machine);
  const person = `cd ~/project; echo x >>docs/guide; ${COMMIT} -am Mine; git worktree add -q ../mine`;
  const { mission } = await ask(
    `echo x | tee -a main.c >>../README; (${person})`,
    "--worktree",
    "--mission",
    "--cwd=src",
  );
  assert.deepEqual([mission.changed, mission.drift, machine.read("project/README")], [
    2,
    ["README"],
    "README\n",
  ]);
  assert.match(machine.read("prompt"), /- Project: \.\.\/ from your working folder\n/);
});

Deno.test(
  "real Claude Code here and real Codex over SSH race with their stock settings, and the winner is applied",
  // Linux's Codex needs /proc for its sandbox.
  onLinux(needs("sshd", "claude", "codex")),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    await makeGitProject(machine);
    await inProject(machine, `${NUMBERED}; git clone -q . '${far.path("project")}'`);
    await inProject(far, `${edit("15s/.*/far/", "edited")}; ${COMMIT} -am 'Only there'`);
    setUpRealAgent("claude", machine, inTurn(REAL_AGENTS.claude.write("by-claude", "x")));
    setUpRealAgent("codex", far, inTurn(REAL_AGENTS.codex.shell(EVERY_KIND.replace(/; git add.*/, ""))));
    const codex = { preset: "codex", host: "box", cwd: "~/project", path: [far.path("tools")] };
    machine.configure({ agents: { claude: { preset: "claude" }, codex } });
    const at = { cwd: machine.path("project") };
    await inProject(machine, `cp -a . ../expected; cd ../expected; ${EVERY_KIND}; printf x >by-claude`);
    const before = await inProject(far, FILES);
    const check = "test -x script && test -e docs/moved && echo passed >report";
    const [{ id, tasks: [loser, winner] }] = await machine.json([
      "send",
      "claude,codex",
      "--check",
      check,
      "x",
    ], at);
    const table = await machine.ok(["wait", id]);
    assert.match(table, new RegExp(`\n${loser.id} +claude +check failed +failed \\(1\\) +1 +\\+1 -0 .*\\$`));
    assert.match(
      table,
      new RegExp(`\n${winner.id} +codex +answered +passed +\\d\\d [^]*hail apply ${winner.id}`),
    );
    assert.equal(machine.has("project/by-claude"), false);
    for (const task of [winner, loser]) await machine.ok(["apply", task.id], at);
    assert.equal(await inProject(machine, FILES), await inProject(machine, `cd ../expected; ${FILES}`));
    assert.equal(await inProject(far, FILES), before);
    await machine.ok(["discard", winner.thread]);
    await assertNothingLeft(far);
  },
);

Deno.test(
  "tasks on one host take turns in a work tree, whichever of its folders they name",
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    await makeGitProject(far);
    await inProject(far, "git worktree add -q src/linked");
    const noter =
      `word=$(tail -n 1); echo "$word" >>"$HOME/started"; [ "$word" != hold ] || ${gate()}; echo Done`;
    machine.configure({ agents: { far: { host: "box", command: far.script("agent", noter) } } });
    const sendIn = (folder: string, word: string) => send(machine, "far", `--cwd=${folder}`, word);
    await sendIn("~/project/src", "hold");
    const second = await sendIn(far.path("project/docs"), "second");
    await machine.ok(["wait", (await sendIn("project/src/linked", "linked")).id]);
    const waitOf = async () => (await machine.json(["status", second.id]))[0].waits_for;
    await until(
      "it says why it waits",
      async () => await waitOf() === `its turn in box:${far.path("project")}`,
    );
    assert.ok(!far.lines("started").includes("second"));
    far.write("go", "");
    await machine.ok(["wait", second.id]);
  },
);
