import assert from "node:assert/strict";
import { Machine } from "./support/machine.ts";
import { COMMIT, inProject, makeGitProject, startProjectMission } from "./support/mission_project.ts";
import { needs } from "./support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "./support/real_agents.ts";
import { startSshd } from "./support/sshd.ts";

/** What is there before the call, what the agent does, and the drift that follows. Each builds on the last. */
const CASES: [before: string, during: string, drift: string[]][] = [
  ["", "echo x >>src/main.c; mkdir src/new; echo x >src/new/file", []],
  ["", "echo x >>README; rm docs/guide; mkdir src2; echo x >src2/a", ["README", "docs/guide", "src2/a"]],
  // Earlier dirt, left alone, touched, and committed as it is.
  ["echo dirt >notes", `touch README notes; git add -A; ${COMMIT} -m Dirt`, []],
  ["echo dirt >notes2", "echo more >>notes2; git checkout -q HEAD~1 -- README", ["README", "notes2"]],
  // The same size and time, in a file that git is told not to look at.
  [
    "git update-index --assume-unchanged notes; touch -t 202001010000 notes",
    "echo DIRT >notes; touch -t 202001010000 notes",
    ["notes"],
  ],
  [
    `git add -A; ${COMMIT} -m Clean`,
    `git checkout -qb side; echo x >hidden; git add hidden; ${COMMIT} -m Side; git checkout -q main`,
    ["hidden"],
  ],
  ["", "mv src/main.c moved.c; chmod +x README; ln -s src link; mkfifo pipe; echo x >build.log", [
    "README",
    "link",
    "moved.c",
  ]],
  ["", `touch -- '-a b' 'é"$(x)' 'two\nlines'`, ["-a b", "two\nlines", 'é"$(x)']],
  ["git init -q vendor; echo x >vendor/lib", "echo y >vendor/lib", ["vendor/lib"]],
  ["", "echo secret >>.git/info/exclude; echo x >secret", [".git/info/exclude"]],
  ["", "echo moved.c >.gitignore", [".gitignore"]],
];

for (const isRemote of [false, true]) {
  const where = isRemote ? "over SSH" : "local";
  Deno.test(
    `drift is what a call changed outside allowed_paths (${where})`,
    isRemote ? needs("sshd") : {},
    async () => {
      await using machine = new Machine();
      const host = isRemote ? (await startSshd(machine)).far : machine;
      const command = host.script("agent", 'set -e; . "$HOME/work"; echo done');
      machine.configure({
        agents: { fake: { command, ...(isRemote && { host: "box", cwd: "~/project" }) } },
      });
      if (isRemote) await makeGitProject(host);
      await startProjectMission(machine);
      for (const [before, during, drift] of CASES) {
        await inProject(host, before);
        host.write("work", during);
        const [{ reply, mission }] = await machine.json(["fake", "--mission", "x"]);
        assert.deepEqual([reply, mission.drift], ["done", drift], `${during}: ${mission.reason}`);
      }
      assert.ok(host.has("project/moved.c"), "nothing is reverted");
      assert.match(await machine.ok(["mission", "status"]), /fake .*"two\\nlines"/);
    },
  );
}

Deno.test("looking changes nothing in the repository, and runs no program that its config names", async () => {
  await using machine = new Machine();
  const trap = machine.script("trap", 'touch "$HOME/ran"; cat');
  const state = "find .git -type f | sort | xargs cksum";
  machine.fake(`git config core.fsmonitor ${trap}; git config filter.x.clean ${trap}
echo '* filter=x' >.git/info/attributes; echo x >README; ${state} >"$HOME/state"; echo done`);
  await startProjectMission(machine);
  assert.deepEqual((await machine.json(["fake", "--mission", "x"]))[0].mission.drift, ["README"]);
  assert.deepEqual([machine.has("ran"), await inProject(machine, state)], [false, machine.read("state")]);
});

Deno.test('a project that git ignores is "not checked"', async () => {
  await using machine = new Machine();
  machine.fake("echo x >stray; echo done");
  machine.write("project/scratch.log/src/file", "");
  await startProjectMission(machine, { project_path: machine.path("project/scratch.log") });
  assert.match((await machine.json(["fake", "--mission", "x"]))[0].mission.reason, /git ignores/);
});

Deno.test("in a project that is part of a repository, a change beside it is drift", async () => {
  await using machine = new Machine();
  machine.fake("echo x >main.c; echo x >../README; echo done");
  await startProjectMission(machine, { project_path: machine.path("project/src"), allowed_paths: [] });
  const [{ mission }] = await machine.json(["fake", "--mission", "x"]);
  assert.deepEqual([mission.changed, mission.drift], [2, ["../README"]]);
});

Deno.test(
  'without git, or behind a pinned key, the answer comes with "not checked"',
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    far.script("pinned-command", 'cat >>"$HOME/received"; echo done');
    machine.configure({
      agents: {
        local: { command: "rm -rf .git; echo done" },
        far: { preset: "hermes", host: "pinned", forced_command: true },
      },
    });
    await startProjectMission(machine);
    for (
      const [agent, reason] of [["local", /not in a git project/], ["local", /not in a git project/], [
        "far",
        /pinned key/,
      ]]
    ) {
      const { code, stdout, stderr } = await machine.hail([agent, "--mission", "x"]);
      assert.deepEqual([code, stdout], [0, "done\n"], stderr);
      assert.match(stderr, /drift not checked/);
      assert.match(stderr, reason);
    }
    assert.equal(far.read("received").match(/\[hail\]|git /g)!.length, 1);
  },
);

Deno.test(
  "real Claude Code writes outside allowed_paths, and that file is drift",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const { write } = REAL_AGENTS.claude;
    const steps = ["src/fix.c", "stray.txt"].map((name) => write(machine.path(`project/${name}`), "x"));
    const { requests } = setUpRealAgent("claude", machine, inTurn(...steps));
    machine.configure({ agents: { claude: { preset: "claude", permissions: "edit" } } });
    await startProjectMission(machine);
    const [{ reply, mission }] = await machine.json(["claude", "--mission", "Fix it"]);
    assert.deepEqual([reply, mission.changed, mission.drift], ["Done.", 2, ["stray.txt"]]);
    assert.match(JSON.stringify(requests[0]), /Objective: Fix the parser/);
  },
);
