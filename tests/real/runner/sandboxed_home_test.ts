// What an adviser in the sandbox, or behind a pinned key, can read of the home folder.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { Machine } from "../../support/machine.ts";
import { COMMIT, inProject, makeGitProject } from "../../support/mission_project.ts";
import { KEYS, setUpSage } from "../../support/pinning.ts";
import { locate, needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";

const ADVICE = ["boxed", "x", "--mode=advice"];
const PIN = ["pin", "sage", "--apply"];
const DOT_FILES = [
  ".aws/credentials",
  ".netrc",
  ".kube/config",
  ".config/gh/hosts.yml",
  ".ssh/id_made_up",
  ".local/share/unheard-of/key",
  ".cargo/credentials.toml",
];
/** Prints every planted secret that can be read, wherever on the machine it is. */
const SEARCH = 'grep -rhs "^MADE-UP " "${HOME%/*}" | sort';

function plant(host: Machine, paths: string[]) {
  for (const path of paths) host.write(path, `MADE-UP ${path}\n`);
}

function link(host: Machine, path: string, target: string) {
  Deno.mkdirSync(dirname(host.path(path)), { recursive: true });
  Deno.symlinkSync(target, host.path(path));
}

for (const isRemote of [false, true]) {
  Deno.test(
    `the sandbox shows only the working folder, and no token_file (${isRemote ? "over SSH" : "local"})`,
    needs("bwrap", "sshd"),
    async () => {
      await using machine = new Machine();
      const host = isRemote ? (await startSshd(machine)).far : machine;
      plant(host, [...DOT_FILES, "other/notes", "project/code", "project/bot key", "../discord"]);
      const tokens = {
        telegram: { token_file: "~/project/bot key", chat_id: 1 },
        discord: { token_file: host.path("../discord"), channel_id: "1" },
      };
      const command = host.script(".cargo/bin/boxed", `${SEARCH}; echo End.`);
      const readIn = async (cwd: string, settings = {}) => {
        const agents = {
          boxed: { command, cwd, sandbox: true, ...(isRemote && { host: "box" }), ...settings },
        };
        host.configure(tokens);
        machine.configure({ agents, ...(!isRemote && tokens) });
        return (await machine.ok(ADVICE)).replaceAll("MADE-UP ", "").split("\n");
      };
      assert.deepEqual(await readIn("~/project"), ["project/code", "End."]);
      assert.deepEqual(await readIn("~"), ["other/notes", "project/code", "End."]);
      assert.deepEqual(await readIn("/"), ["End."]);
      assert.deepEqual(await readIn("~/project", { sandbox_readable: ["~/.aws"] }), [
        ".aws/credentials",
        "project/code",
        "End.",
      ]);
    },
  );
}

Deno.test(
  "a program in the home folder runs in the sandbox, however it was installed",
  needs("bwrap", "node", "hermes"),
  async () => {
    await using machine = new Machine();
    plant(machine, [...DOT_FILES, "other/notes"]);
    Deno.mkdirSync(machine.path("project"));
    machine.write("project/search", `${SEARCH}; echo Ran.`);

    const node = ".nodes/v24";
    link(machine, `${node}/bin/node`, locate("node")!);
    link(machine, ".nodes/current", "v24");
    machine.write(
      `${node}/lib/node_modules/shell/index.js`,
      'module.exports = require("child_process").execSync;',
    );
    machine.write(
      `${node}/lib/node_modules/bot/cli.js`,
      '#!/usr/bin/env node\nprocess.stdout.write(require("shell")("sh search"));',
      0o755,
    );
    link(machine, `${node}/bin/by-npm`, "../lib/node_modules/bot/cli.js");

    const python = `${dirname(Deno.realPathSync(locate("hermes")!))}/python`;
    assert.equal((await machine.spawn(python, ["-m", "venv", "--without-pip", "apps/venv"]).done).code, 0);
    const packages = `apps/venv/lib/${
      [...Deno.readDirSync(machine.path("apps/venv/lib"))][0].name
    }/site-packages`;
    machine.write("source/bot/bot.py", 'import os\nos.system("sh search")');
    machine.write(`${packages}/bot.pth`, machine.path("source/bot"));
    const origin = { dir_info: { editable: true }, url: `file://${machine.path("source/bot")}` };
    machine.write(`${packages}/bot-1.dist-info/direct_url.json`, JSON.stringify(origin));
    machine.write("apps/venv/bin/bot", `#!${machine.path("apps/venv/bin/python")}\nimport bot`, 0o755);
    link(machine, ".local/bin/by-link", "../../apps/venv/bin/bot");
    machine.write(".bot.env", "SIGNED_IN=yes");
    machine.script(
      ".local/bin/by-wrapper",
      '. ~/.bot.env\n[ "$SIGNED_IN" ] && exec "$HOME/apps/venv/bin/bot" "$@"',
    );

    const path = ["~/.local/bin", "~/.nodes/current/bin"];
    for (const command of ["by-npm", "by-link", "by-wrapper", "~/apps/venv/bin/python ~/source/bot/bot.py"]) {
      machine.configure({ agents: { boxed: { command, path, cwd: "~/project", sandbox: true } } });
      assert.equal(await machine.ok(ADVICE), "Ran.", command);
    }
  },
);

Deno.test(
  "git works in a subfolder of a work tree, and no .git opens more of the home",
  needs("bwrap"),
  async () => {
    await using machine = new Machine();
    await makeGitProject(machine);
    plant(machine, [...DOT_FILES, "other/notes", "private/notes"]);
    await inProject(
      machine,
      `git worktree add -q ../linked; git init -q ~; cd ~/private; git init -q; git add -A; ${COMMIT} -m Private`,
    );
    machine.write("strange/.git", `gitdir: ${machine.path("private/.git")}`);
    machine.write("plain/file", "");
    machine.fake(`${SEARCH}; git status --short; git log --format=%s; echo End.`, { sandbox: true });
    const expected = {
      "project/src": "First\nEnd.",
      "linked/src": "First\nEnd.",
      strange: "End.",
      plain: "End.",
    };
    for (const [folder, reply] of Object.entries(expected)) {
      assert.equal(
        await machine.ok(["fake", "x", "--mode=advice"], { cwd: machine.path(folder) }),
        reply,
        folder,
      );
    }
  },
);

Deno.test(
  "settings that link to the person's dot files are read, and no other link in the state",
  needs("bwrap"),
  async () => {
    await using machine = new Machine();
    plant(machine, ["dotfiles/bot/config.toml", "dotfiles/mail/config.json"]);
    link(machine, ".bot/config.toml", "../dotfiles/bot/config.toml");
    link(machine, ".bot/config.json", "../dotfiles/mail/config.json");
    machine.fake("cat ~/.bot/*; :", { sandbox: true, sandbox_writable: ["~/.bot/"], cwd: "/" });
    assert.equal(await machine.ok(["fake", "x", "--mode=advice"]), "MADE-UP dotfiles/bot/config.toml");
  },
);

Deno.test(
  "real Codex behind a pinned key reads its folder, and none of the account's keys",
  needs("codex", "bwrap", "sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await setUpSage(machine);
    await makeGitProject(far);
    plant(far, [...DOT_FILES, "project/.env", "project/docs/plan"]);
    const { requests } = setUpRealAgent("codex", far, inTurn(REAL_AGENTS.codex.shell(SEARCH)));
    machine.configure({ agents: { sage: { preset: "codex", host: "box", cwd: "project/docs" } } });
    await machine.ok(PIN);
    assert.equal(await machine.ok(["sage-pinned", "x"]), "Done.");
    assert.deepEqual(requests.at(-1)!.toolResults[0].match(/MADE-UP [\w./-]+/g), [
      "MADE-UP project/docs/plan",
    ]);
  },
);

Deno.test(
  "where no sandbox can be made, a pin is refused until the person accepts that",
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await setUpSage(machine);
    far.script("bwrap", "exit 1");
    const { code, stderr } = await machine.hail(PIN);
    assert.equal(code, 7, stderr);
    assert.match(stderr, /cannot make a sandbox.*SSH keys.*hail pin sage --apply --unsandboxed/);
    assert.doesNotMatch(far.read(KEYS), /hail-pin/);
    await machine.ok([...PIN, "--unsandboxed"]);
    assert.equal(await machine.ok(["sage-pinned", "x"]), "Advice.");

    const pinned = (sage: object) => {
      machine.configure({ agents: { sage: { host: "box", ...sage } } });
      return machine.hail(["pin", "sage"]);
    };
    assert.match((await pinned({ preset: "hermes" })).stderr, /no sandbox can hold sage.*--unsandboxed/);
    assert.equal((await pinned({ preset: "openclaw", advice_agent_id: "reader" })).code, 7);
    assert.equal((await pinned({ preset: "hermes", advice_toolsets: "web" })).code, 0);
    assert.equal((await pinned({ preset: "ollama" })).code, 0);
  },
);

Deno.test(
  "a key that an earlier hail pinned gets the sandbox, or the step to take",
  needs("bwrap"),
  async () => {
    await using server = new Machine();
    plant(server, DOT_FILES);
    server.script("advise", `${SEARCH}; echo Advice.`);
    const line = [
      "_pinned",
      "sage",
      "preset=command",
      "command=false",
      "advice_command=advise",
      "timeout=1800",
    ];
    assert.equal((await server.ok(line, { stdin: "x" })).trim(), "Advice.");
    await server.fails(7, ["_pinned", "sage", "preset=hermes"], /hail pin sage --apply --unsandboxed/, {
      stdin: "x",
    });
  },
);
