import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { COMMIT, inProject, makeGitProject, startProjectMission } from "../../support/mission_project.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";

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
    "build.log",
    "link",
    "moved.c",
  ]],
  ["", `touch -- '-a b' 'é"$(x)' 'two\nlines'`, ["-a b", "two\nlines", 'é"$(x)']],
  ["git init -q vendor; echo x >vendor/lib", "echo y >vendor/lib", ["vendor/lib"]],
  ["", "echo secret >>.git/info/exclude; echo x >secret", [".git/info/exclude", "secret"]],
  ["", "echo moved.c >.gitignore", [".gitignore"]],
  ["echo .env >>.gitignore; echo A=1 >.env", "rm .env", [".env"]],
  [
    "git remote add origin https://example.invalid/a",
    "echo x >.git/hooks/pre-commit; git remote set-url origin https://example.invalid/b",
    [".git/config", ".git/hooks/pre-commit"],
  ],
  ["", "mkdir own; echo '*' >own/.gitignore; echo x >own/file", ["own/.gitignore", "own/file"]],
  ["", "git update-index --skip-worktree README", [".git/index"]],
  // The same size, and the time set back, in an ignored file that is too large to read.
  [
    "head -c 3000000 /dev/zero >big.log; touch -t 202001010000 big.log",
    "printf x | dd of=big.log conv=notrunc 2>/dev/null; touch -t 202001010000 big.log",
    ["big.log"],
  ],
  // Settings and hooks that are kept outside the project.
  [
    "mkdir ~/hooks; git config core.hooksPath ~/hooks; git config include.path ~/more; git config -f ~/more a.b c",
    "echo x >~/hooks/pre-push; git config -f ~/more a.b d; git config --global alias.st status",
    ["~/.gitconfig", "~/hooks/pre-push", "~/more"],
  ],
  [
    `git init -q ~/lib; cd ~/lib; echo .env >.gitignore; git add -A; ${COMMIT} -m Lib; cd ~/project
    git -c protocol.file.allow=always submodule -q add ~/lib lib; echo x >lib/.env`,
    "rm lib/.env; echo x >.git/modules/lib/hooks/post-checkout; git -C lib remote set-url origin elsewhere",
    [".git/modules/lib/config", ".git/modules/lib/hooks/post-checkout", "lib/.env"],
  ],
  ["git submodule -q deinit -f lib", "echo x >lib/planted", ["lib/planted"]],
  // git's own housekeeping.
  ["", "git status >/dev/null; git gc -q; git branch other", []],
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
        const paths = drift.map((path) => path.replace("~", host.home)).sort();
        assert.deepEqual([reply, mission.drift], ["done", paths], `${during}: ${mission.reason}`);
        if (drift.includes("two\nlines")) {
          assert.match(await machine.ok(["mission", "status"]), /fake .*"two\\nlines"/);
        }
      }
      assert.ok(host.has("project/moved.c"), "nothing is reverted");
    },
  );
}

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
