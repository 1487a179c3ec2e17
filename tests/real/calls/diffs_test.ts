// The diff of a call that ran without a worktree.

import assert from "node:assert/strict";
import { follow, isTooWide, pairPhone } from "../../support/browser.ts";
import { DIRTY, EVERY_KIND, inGitProject, leftIn, listed, SURVEYS, WORK } from "../../support/changes.ts";
import { gate, Machine } from "../../support/machine.ts";
import { COMMIT, edit, inProject, makeGitProject } from "../../support/mission_project.ts";
import { processesOf } from "../../support/overnight.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { onLinux } from "../../support/system.ts";
import { send } from "../../support/tasks.ts";
import { openTui } from "../../support/tui.ts";
import { until } from "../../support/waiting.ts";

/** Without the lines that only git reads, and the lines that have not changed. */
const gist = (patch: string) => patch.replace(/^(?:index |--- |\+\+\+ |@@ |similarity | ).*\n/gm, "");
const diffOf = async (machine: Machine, id: string) => (await machine.hail(["diff", id])).stdout;
/** The names of the files below hail's folders that hold `text`. */
const holding = (machine: Machine, text: string) =>
  inProject(machine, `grep -rlF ${text} ../.hail ../.local 2>/dev/null || :`);

const EVERY_LINE = String.raw`diff --git a/-n b/-n
new file mode 100644
+two
diff --git "a/a \"b\"\n\033[31m\té" "b/a \"b\"\n\033[31m\té"
new file mode 100644
+one
diff --git a/committed b/committed
+x
diff --git a/moved b/docs/moved
rename from moved
rename to docs/moved
diff --git a/draft b/draft
+more
diff --git a/edited b/edited
-edited1
-edited2
+new
diff --git a/gone b/gone
deleted file mode 100644
${Array.from({ length: 30 }, (_, i) => `-gone${i + 1}`).join("\n")}
diff --git a/picture b/picture
new file mode 100644
Binary files /dev/null and b/picture differ
diff --git a/script b/script
old mode 100644
new mode 100755
diff a/video b/video
not shown: the file was too large to read, or one of too many
`;

Deno.test("the diff has the call's own lines of every kind, and none from before or after", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  await inProject(machine, DIRTY);
  await ask(EVERY_KIND, "--thread", "t1");
  await inProject(machine, "echo later >>edited; rm draft; git checkout -q script");
  assert.equal(gist(await diffOf(machine, "t1")), EVERY_LINE);
  assert.match(await machine.ok(["diff", "t1", "--stat"]), /^10 files changed, \+5 -32\n/);

  await ask("echo again >>edited", "--thread", "t1");
  const { stdout, stderr } = await machine.hail(["diff", "t1"]);
  assert.equal(gist(stdout), `${EVERY_LINE}diff --git a/edited b/edited\n+again\n`);
  assert.match(stderr, /call 1 of 2, to fake:\n.*lines of 1 file are not shown.\n.*call 2 of 2, to fake:\n/);
  const calls = await machine.json(["diff", "t1"]);
  assert.equal(calls.map(({ patch }) => patch).join(""), stdout);
  await machine.fails(5, ["apply", "t1"], /ran without --worktree/, { cwd: machine.path("project") });

  assert.notEqual(await holding(machine, "+again"), "");
  await machine.ok(["prune", "--days", "0"]);
  assert.equal(await holding(machine, "+again"), "");
});

Deno.test("an edit of the person's during a call is shown, is not put down to the agent, and stays", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  const asked = ask("echo agent >theirs; until [ -e mine ]; do sleep 0.05; done", "--thread", "t1");
  await until("the agent works", () => machine.has("project/theirs"));
  machine.write("project/mine", "person\n");
  await asked;
  for (const flags of [[], ["--stat"]]) {
    const { stdout, stderr } = await machine.hail(["diff", "t1", ...flags]);
    assert.match(stdout, /mine[^]*theirs/);
    assert.match(stderr, /may include your own/);
  }
  for (const verb of ["apply", "discard"]) {
    await machine.fails(5, [verb, "t1"], /ran without --worktree/, { cwd: machine.path("project") });
  }
  assert.equal(await inProject(machine, "git status --porcelain; cat mine"), "?? mine\n?? theirs\nperson\n");
});

Deno.test("git can apply the diff, with nested repositories, commits elsewhere and changes of type", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  await inProject(
    machine,
    `git init -q inner; echo a >inner/file; printf 'a\\r\\nb' >dos; echo A=1 >.env; cp -R . ../copy`,
  );
  await ask(
    `git checkout -qb side; seq 3 >aside; git add aside; ${COMMIT} -m Aside aside; git checkout -q main
echo b >>inner/file; printf '\\r\\nend\\r\\n' >>dos; rm README; ln -s dos README; echo B=2 >>.env
printf 'diff --git a b\\n:1\\nend\\n' >'with space'; awk 'BEGIN { while (i++ < 30000) printf "é" }' >wide`,
    "--thread",
    "t1",
  );
  machine.write("patch", await diffOf(machine, "t1"));
  assert.equal(
    await inProject(
      machine,
      "cd ../copy; git apply ../patch; readlink README; cat aside; diff -rq -x .git . ../project | wc -l | tr -d ' '",
    ),
    // Only .env and the other branch's file differ.
    "dos\n1\n2\n3\n2\n",
  );
});

Deno.test("secrets, and the files that git never had, are not kept", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  const key = `ghp_${"aB3dE6gH9".repeat(4)}`;
  await inProject(
    machine,
    `echo PIN=private-1 >.env; echo private-2 >diary; echo private-3 >untouched; echo private-4 >server.pem
mkdir local; echo private-5 >local/notes; echo local/ >>.gitignore
{ echo "the_line_that_git_puts_into_the_heading_of_the_hunk = '${key}'"; seq 9; } >settings`,
  );
  const changes = await ask(
    `echo A=1 >>.env; rm diary; mv server.pem moved; echo "token = '${key}'" >>settings
printf 'A=\\n1%%\\rnot shown: this is a line\\n' >.env.example; : >.gitignore`,
    "--thread",
    "t1",
  );
  assert.deepEqual([changes.uncertain, changes.count], [["local/notes"], 6]);
  const { stdout, stderr } = await machine.hail(["diff", "t1"]);
  assert.match(stdout, /b\/\.env\nnot shown: such a file holds secrets\n[^]*\+A=\n/);
  assert.match(stdout, /b\/diary\nnot shown: the file was deleted, and git did not track it\n/);
  assert.match(stderr, /the lines of 3 files are not shown/);
  assert.match(stdout, /\+token = '\[redacted\]'\n/);
  assert.match(stderr, /perhaps not during this call: local\/notes\n.*secret is shown as \[redacted\]/);
  assert.deepEqual([await holding(machine, "private-"), await holding(machine, key.slice(0, 16))], ["", ""]);
});

Deno.test("a huge diff is bounded and says so, and a crowded folder does not keep a draft from being read", async () => {
  await using machine = new Machine();
  const ask = await inGitProject(machine);
  await inProject(machine, "mkdir data; echo a >draft; cd data; seq 900 | xargs touch");
  await ask(
    `echo b >>draft; seq 100000 >generated; seq 1000000 >>README
for i in 1 2 3 4 5 6 7; do seq 24000 | sed "s/^/$i/" >long$i; done; for i in $(seq 600); do echo $i >src/$i; done`,
    "--thread",
    "t1",
  );
  const { stdout, stderr } = await machine.hail(["diff", "t1"]);
  assert.deepEqual([...stdout.matchAll(/ b\/(.*)\nnot shown: (.*)/g)].map((found) => found.slice(1)), [
    ["README", "the file was too large to read, or one of too many"],
    ["generated", "the diff of this file is too long"],
    ["long6", "the whole diff is too long"],
    ["long7", "the whole diff is too long"],
  ]);
  assert.match(stdout, /b\/draft\n@@.*\n a\n\+b\n/);
  assert.ok(stdout.length < 1_050_000);
  assert.equal(stdout.match(/^diff /gm)!.length, 500);
  assert.match(stderr, /the lines of 4 files are not shown[^]*The diff ends early/);
});

Deno.test("what the person does after a worker's death is not the task's", async () => {
  await using machine = new Machine();
  await inGitProject(machine);
  await inProject(
    machine,
    `mkdir notes; echo a >notes/a; echo a >docs/other; git add -A; ${COMMIT} -m Second`,
  );
  machine.write(
    "work",
    `echo agent >>src/main.c; echo agent >>README; rm docs/guide; echo $PPID >"$HOME/worker.pid"; ${gate()}`,
  );
  const { id } = await send(machine, "fake", "x");
  Deno.kill(await machine.pid("worker"), "SIGKILL");
  await until("the watchdog has ended the agent, and left", () => processesOf(machine).length === 0);
  await inProject(
    machine,
    `echo person >>README; echo person >docs/other; echo person >new; touch -t 202001010000 new; mv notes moved
git checkout -qb side; echo person >aside; git add aside; ${COMMIT} -m Aside aside; git checkout -q main`,
  );
  const [{ changes, patch }] = await machine.json(["diff", id]);
  assert.deepEqual(listed(changes), ["deleted docs/guide", "modified src/main.c"]);
  assert.deepEqual(changes.uncertain, ["README", "docs/other", "moved/a", "new", "notes/a"]);
  assert.deepEqual(patch.match(/^\+\w+/gm), ["+agent"]);
  assert.match(
    (await machine.hail(["status", id])).stdout,
    /2 files changed[^]*changed, but perhaps not during this call: README, docs\/other, /,
  );
  assert.deepEqual(leftIn(machine, SURVEYS.near), []);
});

Deno.test("over SSH, an ask and a task bring their diffs, also large ones", needs("sshd"), async () => {
  await using machine = new Machine();
  const { far } = await startSshd(machine);
  await makeGitProject(far);
  await inProject(far, DIRTY);
  machine.configure({
    agents: { far: { host: "box", command: far.script("agent", WORK), cwd: "~/project" } },
  });
  far.write("work", EVERY_KIND);
  await machine.ok(["far", "--thread", "t1", "x"]);
  assert.equal(gist(await diffOf(machine, "t1")), EVERY_LINE);

  far.write("work", `for i in 1 2 3 4 5; do seq 18000 | sed "s/^/é$i/" >long$i; done`);
  const { id } = await send(machine, "far", "x");
  await machine.ok(["wait", id]);
  assert.equal((await diffOf(machine, id)).match(/^\+é\d+$/gm)!.length, 90_000);
  assert.deepEqual(leftIn(far, SURVEYS.far), []);
});

Deno.test(
  "the phone page and the keyboard screen show each call's diff, with nothing to apply",
  onLinux(needs("chromium", "tmux")),
  async () => {
    await using machine = new Machine();
    const ask = await inGitProject(machine);
    await inProject(machine, "echo earlier >>README; echo A=1 >.env");
    machine.write("work", `${edit("1d", "README")}; echo '<b>agent' >>README; echo B=2 >>.env`);
    const { id, thread } = await send(machine, "fake", "Mend it");
    await machine.ok(["wait", id]);
    const tui = await openTui(machine);
    await tui.folder("Recap");
    await tui.pane(1, /Mend it/);
    await tui.press("d");
    await tui.pane(2, /Diff of k-[^]*-README\n ?earlier\n\+<b>agent/);

    await inProject(machine, "echo later >>README");
    await ask("echo second >>README", "--thread", thread);
    await ask("", "--thread", thread);
    const page = await pairPhone(machine);
    await follow(page, "Threads");
    await follow(page, "Mend it");
    const folds = page.locator("details", { has: page.getByText("Diff", { exact: true }) });
    await folds.nth(1).waitFor();
    assert.equal(await folds.count(), 2);
    for (const [i, expected] of [["-README", "+<b>agent"], ["+second"]].entries()) {
      await folds.nth(i).getByText("Diff", { exact: true }).click();
      const lines = folds.nth(i).locator("pre .added, pre .removed");
      await lines.first().waitFor();
      assert.deepEqual((await lines.allTextContents()).map((line) => line.trim()), expected);
    }
    await folds.first().getByText("may include your own").waitFor();
    await folds.first().getByText("not shown: such a file holds secrets").waitFor();
    assert.deepEqual([await isTooWide(page), await page.getByRole("button", { name: "Apply" }).count()], [
      false,
      0,
    ]);
  },
);
