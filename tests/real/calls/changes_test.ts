import assert from "node:assert/strict";
import { follow, pairPhone } from "../../support/browser.ts";
import { DIRTY, EVERY_KIND, inGitProject, leftIn, listed, SURVEYS, WORK } from "../../support/changes.ts";
import { startLink } from "../../support/link.ts";
import { gate, jsonLines, Machine, ROOT } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { COMMIT, inProject, makeGitProject } from "../../support/mission_project.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { onLinux } from "../../support/system.ts";
import { send } from "../../support/tasks.ts";
import { openTui } from "../../support/tui.ts";
import { until, untilGone } from "../../support/waiting.ts";

const EVERY_CHANGE = {
  checked: true,
  count: 10,
  added: 5,
  removed: 32,
  files: [
    { path: "-n", change: "added", added: 1, removed: 0 },
    { path: 'a "b"\n\x1b[31m\té', change: "added", added: 1, removed: 0 },
    { path: "committed", change: "modified", added: 1, removed: 0 },
    { path: "docs/moved", change: "renamed", from: "moved", added: 0, removed: 0 },
    { path: "draft", change: "modified", added: 1, removed: 0 },
    { path: "edited", change: "modified", added: 1, removed: 2 },
    { path: "gone", change: "deleted", added: 0, removed: 30 },
    { path: "picture", change: "added", binary: true },
    { path: "script", change: "modified", added: 0, removed: 0, executable: true },
    { path: "video", change: "modified" },
  ],
};

Deno.test("a call lists what it changed, of every kind, and not what was dirty before", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  await inProject(machine, DIRTY);
  assert.deepEqual(await ask(EVERY_KIND), { ...EVERY_CHANGE, root: machine.path("project") });
  const [{ thread }] = await machine.json(["threads"]);
  assert.equal(
    (await machine.ok(["thread", thread])).split("done\n")[1],
    String.raw`10 files changed, +5 -32
  A -n                        +1
  A "a \"b\"\n\u001b[31m\té"  +1
  M committed                 +1
  R moved → docs/moved
  M draft                     +1
  M edited                    +1 -2
  D gone                      -30
  A picture                   binary
  M script                    executable
  M video`,
  );

  machine.write("work", "");
  assert.match((await machine.hail(["fake", "x"])).stderr, /^hail: thread \S+ · hop 1 · no files changed\n$/);
  machine.write("work", "echo Fixed it.; exit 1");
  const failed = await send(machine, "fake", "x");
  assert.match((await machine.hail(["wait", failed.id])).stderr, /^hail: no files changed$/m);
  const onBranch =
    `git checkout -qb side; seq 3 >aside; git add aside; ${COMMIT} -m Aside aside; git checkout -q main`;
  assert.deepEqual((await ask(onBranch)).files, [
    { path: "aside", change: "added", added: 3, removed: 0, other_branch: true },
  ]);
  assert.deepEqual(leftIn(machine, SURVEYS.near), []);
});

Deno.test("a call that is asked to correct its JSON lists the changes of both runs", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  const work = `echo x >>README; [ ! -e scratch ] || { rm scratch; echo {}; exit; }; touch scratch new`;
  const { count, files } = await ask(work, "--schema", machine.write("schema.json", '{"type":"object"}'));
  assert.deepEqual([count, ...files], [
    2,
    { path: "README", change: "modified", added: 2, removed: 0 },
    { path: "new", change: "added", added: 0, removed: 0 },
  ]);
});

Deno.test(
  "the keyboard screen, the phone page and the library show the changes",
  onLinux(needs("chromium", "tmux")),
  async () => {
    await using machine = new Machine();
    await inGitProject(machine);
    machine.write("work", "echo x >'<b>new'");
    const program = `import { ask } from "${ROOT}/mod.ts";
    console.log((await ask("fake", "Add it")).changes.files[0].path);`;
    const flags = ["--config", `${ROOT}/deno.json`, "--cached-only", "--allow-all"];
    const env = { DENO_DIR: Deno.env.get("DENO_DIR")! };
    const run = machine.spawn(Deno.execPath(), ["run", ...flags, machine.write("program.js", program)], {
      env,
    });
    assert.equal((await run.done).stdout, "<b>new\n");

    const tui = await openTui(machine);
    await tui.press("Enter");
    await tui.pane(2, /1 file changed, \+1\n +A "<b>new" +\+1/);
    const page = await pairPhone(machine);
    await follow(page, "Threads");
    await follow(page, "Add it");
    await page.locator("summary").getByText("1 file changed, +1").waitFor();
    await page.getByText('A "<b>new"').waitFor();
  },
);

Deno.test("looking writes nothing in the repository, and runs nothing that its files name", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  const trap = machine.script("trap", 'touch "$HOME/ran"; cat');
  const settings = ["core.fsmonitor", "filter.x.clean", "diff.external", "diff.x.textconv", "diff.x.command"]
    .map((key) => `git config ${key} ${trap}`).join("; ");
  await inProject(
    machine,
    `git init -q inner; (cd inner; echo a >file; git add file; ${COMMIT} -m First); git add inner; git update-index --split-index
for folder in . inner; do (cd $folder; ${settings}; cp ${trap} .git/hooks/post-index-change
  echo '* filter=x diff=x' >.gitattributes); done
git config --global filter.x.clean ${trap}; echo SECRET=1 >.env; touch README inner/file .git/index.lock`,
  );
  const state = "find .git inner/.git -type f | sort | xargs cksum";
  const before = await inProject(machine, state);
  const changes = await ask("echo x >>README; echo b >inner/file; echo SECRET=2 >.env");
  assert.deepEqual(listed(changes), ["modified .env", "modified README", "modified inner/file"]);
  assert.deepEqual([machine.has("ran"), await inProject(machine, state)], [false, before]);
});

Deno.test("changes are listed in any kind of repository", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  await inProject(
    machine,
    `git worktree add -q ../linked; git init -q ../unborn; git init -q --object-format=sha256 ../sha256
truncate -s 1G ../sha256/large; echo old >../unborn/old
git clone -q . ../merging; cd ../merging; git checkout -qb other; echo a >README; ${COMMIT} -am A
git checkout -q main; echo b >README; ${COMMIT} -am B; git -c user.name=T -c user.email=t@example.invalid merge other || :
git clone -q ../project ../crlf -c core.autocrlf=true; git init -q "$HOME"; echo project >>"$HOME/.git/info/exclude"`,
  );
  const cases = [
    ["linked", "echo x >new", ["added new"]],
    ["unborn", "echo x >new", ["added new"]],
    ["sha256", "echo x >>large", ["modified large"]],
    ["merging", "echo c >README", ["modified README"]],
    ["crlf", "touch README; rm -r docs; echo x >docs", ["added docs", "deleted docs/guide"]],
    ["project/src", "cd ..; rm -r src; git init -q made", ["added made/", "deleted src/main.c"]],
    // hail's own journal is in this one.
    [".", "echo x >new", ["added new"]],
  ] as const;
  for (const [folder, work, expected] of cases) {
    assert.deepEqual(listed(await ask(work, "--cwd", machine.path(folder))), expected, folder);
  }
});

Deno.test("a huge untracked folder is named and not read, and a long list is cut but counted", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  await inProject(machine, "mkdir data notes; echo a >notes/a; cd data; seq 11000 | xargs touch");
  const changes = await ask("echo b >>notes/a; for i in $(seq 600); do echo $i >src/$i; done");
  const { count, added, files, skipped } = changes;
  assert.deepEqual([count, added, files.length, files[0].path, skipped], [601, 601, 500, "notes/a", [
    "data/",
  ]]);
});

Deno.test("no git, a slow git or a repository that it distrusts leaves the call alone", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  machine.script(
    "git",
    'echo ran >>"$HOME/git.log"; GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec /usr/bin/git "$@"',
  );
  assert.equal(await ask("", "--mode", "advice"), undefined);
  assert.equal(await ask("", "--cwd", machine.home), undefined);
  assert.equal(machine.has("git.log"), false);
  assert.match((await ask("")).reason, /does not trust this repository/);

  machine.script(
    "git",
    'case $1 in write-tree) echo $$ >"$HOME/git.pid"; exec sleep 600 ;; esac; exec /usr/bin/git "$@"',
  );
  assert.match((await ask("")).reason, /took too long/);
  assert.deepEqual(leftIn(machine, SURVEYS.near), []);

  Deno.removeSync(machine.path("tools/git"));
  await inProject(machine, "mkdir ../bin; ln -s /usr/bin/* ../bin; rm ../bin/git");
  const { code, stderr } = await machine.hail(["fake", "x"], { env: { PATH: machine.path("bin") } });
  assert.equal(code, 0);
  assert.match(stderr, /changed files are not listed: git is not installed/);
});

Deno.test("every face shows the changes, also after a timeout or a cancel", async () => {
  await using machine = new Machine();
  await inGitProject(machine);
  const shown = /1 file changed, \+1\n {2}M README {2}\+1\n?/;
  const files = [{ path: "README", change: "modified", added: 1, removed: 0 }];
  machine.write("work", "echo x >>README");
  const asked = await machine.hail(["fake", "x"]);
  assert.equal(asked.stdout, "done\n");
  assert.match(asked.stderr, shown);
  const mcp = startMcp(machine, { HAIL_SELF: "claude" });
  const answer = await mcp.call("hail_ask", { agent: "fake", message: "x", mode: "action" });
  assert.match(answer.text, shown);
  assert.deepEqual(answer.data.changes.files, files);

  machine.write("work", `echo x >>README; echo $$ >"$HOME/agent.pid"; ${gate()}`);
  const { id, thread } = await send(machine, "fake", "x");
  await machine.pid("agent");
  assert.match((await machine.hail(["cancel", id])).stderr, shown);
  for (const command of ["wait", "tail"]) assert.match((await machine.hail([command, id])).stderr, shown);
  assert.match((await machine.hail(["status", id])).stdout, shown);
  assert.deepEqual(JSON.parse((await machine.hail(["status", id, "--json"])).stdout).changes.files, files);
  assert.deepEqual((await machine.json(["thread", thread])).at(-1).changes.files, files);
  assert.match(await machine.ok(["thread", thread, "--markdown"]), shown);
  assert.match((await mcp.call("hail_wait", { task: id })).text, shown);
  assert.match((await mcp.call("hail_thread", { thread })).text, shown);

  const { stderr } = await machine.hail(["fake", "--timeout", "3", "--json", "x"]);
  const [failure] = jsonLines(stderr.slice(stderr.indexOf("{")));
  assert.deepEqual([failure.outcome, failure.changes.files], ["timed_out", files]);

  Deno.removeSync(machine.path("agent.pid"));
  const killed = machine.start(["fake", "x"]);
  await machine.pid("agent");
  assert.equal(leftIn(machine, SURVEYS.near).length, 1);
  killed.kill();
  await until("a killed hail leaves no copies", () => leftIn(machine, SURVEYS.near).length === 0);
});

Deno.test(
  "over SSH, changes come in the call's own session, and nothing stays behind",
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far, port, configure, logins } = await startSshd(machine);
    await using link = await startLink(port);
    configure("", link.port);
    await makeGitProject(far);
    await inProject(far, DIRTY);
    const agent = { host: "box", command: far.script("agent", WORK), cwd: "~/project/src", ssh_reuse: false };
    machine.configure({ agents: { far: agent } });
    far.write("work", `cd ..; ${EVERY_KIND}`);
    const [{ changes }] = await machine.json(["far", "x"]);
    assert.deepEqual([changes, logins()], [{ ...EVERY_CHANGE, root: far.path("project") }, 1]);

    far.write("work", `echo x >>main.c; echo $$ >"$HOME/agent.pid"; ${gate()}`);
    const { id } = await send(machine, "far", "x");
    await far.pid("agent");
    assert.deepEqual(listed((await machine.json(["cancel", id]))[0].changes), ["modified src/main.c"]);
    assert.deepEqual(leftIn(far, SURVEYS.far), []);

    Deno.removeSync(far.path("agent.pid"));
    const asking = machine.start(["far", "x"]);
    await far.pid("agent");
    link.cut();
    assert.match((await asking.done).stderr, /changed files are not listed: .*cut off/);
    await until("the far side has tidied up", () => leftIn(far, SURVEYS.far).length === 0);

    far.write("work", "");
    far.script("git", 'echo $$ >"$HOME/git.pid"; exec sleep 600');
    assert.equal((await machine.json(["far", "--cwd", "~", "x"]))[0].changes, undefined);
    assert.equal(far.has("git.pid"), false);
    assert.equal(await machine.ok(["far", "x"]), "done");
    await untilGone(await far.pid("git"));
  },
);
