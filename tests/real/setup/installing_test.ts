import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname } from "node:path";
import { parse as parseToml } from "smol-toml";
import { machineWith, SKILL, snapshot } from "../../support/installing.ts";
import { gate, HAIL, type Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { openScreen } from "../../support/screen.ts";
import { untilGone } from "../../support/waiting.ts";

const PROGRAM = Deno.realPathSync(HAIL);
const SHARED_SKILL = ".agents/skills/hail/SKILL.md";
const SECRET = "correct-horse-battery";

const codexEntry = (machine: Machine) => parseToml(machine.read(".codex/config.toml")).mcp_servers?.hail;
const windows = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

/** A file for each program, as a person keeps it, and a line that they add later. */
const HANDWRITTEN = {
  ".claude.json": [`{\n\t"mcpServers": {\n\t\t"mine": { "command": "x" }\n\t}\n}`, [
    "{\r\n",
    '{\r\n\t"later": 1,\r\n',
  ]],
  ".claude/settings.json": [`{"permissions": {"allow": ["Bash(ls:*)"]}}\n`, ["{", '{"later": 1, ']],
  ".codex/config.toml": [`# Mine\nmodel = "x" # cheap\n\n[mcp_servers.mine]\ncommand = "x"\n`, [
    "# Mine",
    "later = 1",
  ]],
  ".gemini/settings.json": [`// Mine\n{\n    "theme": "dark" // at night\n}\n`, ["// Mine", "// Later"]],
  ".config/opencode/opencode.jsonc": [`{\n  /* Mine */\n  "mcp": {},\n}\n`, ["Mine", "Later"]],
  ".copilot/mcp-config.json": [`{\n    "mcpServers": {}\n}\n`, ["{\r\n", '{\r\n    "later": 1,\r\n']],
  ".hermes/config.yaml": [
    `# Mine\nmcp_servers:\n    mine:\n        args:\n        - a   # first\n\n# The end\nmodel: x\n`,
    ["model: x", "model: y"],
  ],
  ".openclaw/openclaw.json": [`// Mine\n{\n  gateway: { mode: 'local' },\n}\n`, ["local", "remote"]],
  ".pi/agent/mcp.json": [`{\n  "mcpServers": {}\n}\n`, ["{\r\n", '{\r\n  "later": 1,\r\n']],
};
const ALL = ["claude", "codex", "gemini", "opencode", "copilot", "hermes", "pi"] as const;

/** OpenClaw's own command is never run on a file with comments, so these tests need not wait for it. */
function handwrittenMachine() {
  const machine = machineWith(...ALL);
  machine.script("openclaw", "exit 1");
  for (const [path, [text]] of Object.entries(HANDWRITTEN)) machine.write(path, windows(text));
  Deno.removeSync(machine.path(".config/opencode/opencode.json"));
  return machine;
}

Deno.test(
  "install keeps comments, layout, a BOM and CRLF, and uninstall gives back every byte",
  needs(...ALL),
  async () => {
    await using machine = handwrittenMachine();
    const before = snapshot(machine.home);
    await machine.ok(["install", "all"]);
    for (const [path, [text]] of Object.entries(HANDWRITTEN)) {
      const now = machine.read(path);
      assert.match(now, /^\ufeff[^]*hail/, path);
      assert.doesNotMatch(now, /(?<!\r)\n/, path);
      for (const comment of text.match(/(#|\/\/|\/\*) .*/g) ?? []) assert.ok(now.includes(comment), path);
    }
    const installed = snapshot(machine.home);
    assert.doesNotMatch(await machine.ok(["install", "all"]), /^(?!unchanged|Next|Live sessions)/m);
    assert.deepEqual(snapshot(machine.home), installed);
    await machine.ok(["uninstall", "all"]);
    assert.deepEqual(snapshot(machine.home), before);
    assert.match(await machine.ok(["uninstall", "all"]), /^Nothing/);
  },
);

Deno.test(
  "uninstall takes only hail's parts out of files that were edited since",
  needs(...ALL),
  async () => {
    await using machine = handwrittenMachine();
    await machine.ok(["install", "all"]);
    for (const [path, [, edit]] of Object.entries(HANDWRITTEN)) {
      machine.write(
        path,
        machine.read(path).replace(...edit),
      );
    }
    await machine.ok(["uninstall", "all"]);
    for (const [path, [text, edit]] of Object.entries(HANDWRITTEN)) {
      assert.equal(machine.read(path), windows(text).replace(...edit), path);
    }
  },
);

Deno.test(
  "uninstall undoes what an agent's own command rewrote or made",
  needs("claude", "codex", "hermes", "pi"),
  async () => {
    await using machine = machineWith("claude", "codex", "hermes", "pi");
    machine.write(".hermes/config.yaml", "model: {default: x}\n");
    const paths = [".claude.json", ".codex/config.toml", ".hermes/config.yaml"];
    const before = paths.map((path) => machine.read(path));
    await machine.ok(["install", "all"]);
    assert.match(machine.read(".claude.json"), /firstStartTime/);
    assert.match(machine.read(".hermes/config.yaml"), /_config_version/);
    assert.equal(Deno.statSync(machine.path(".hail/installed.json")).mode! & 0o777, 0o600);
    await machine.ok(["uninstall", "all"]);
    assert.deepEqual(paths.map((path) => machine.read(path)), before);
    for (
      const path of [".pi/agent/mcp.json", ".claude/settings.json", ".claude/skills", ".agents", ".hail"]
    ) {
      assert.ok(!machine.has(path), path);
    }
  },
);

Deno.test(
  "a secret that a config only names is not written out by Gemini CLI's command",
  needs("gemini"),
  async () => {
    await using machine = machineWith("gemini");
    const mine = { command: "x", env: { KEY: "${MY_KEY}" } };
    machine.write(".gemini/settings.json", JSON.stringify({ mcpServers: { mine } }));
    await machine.ok(["install", "gemini"], { env: { MY_KEY: SECRET } });
    const { mcpServers } = JSON.parse(machine.read(".gemini/settings.json"));
    assert.deepEqual([mcpServers.mine, mcpServers.hail.trust], [mine, true]);
  },
);

Deno.test("install follows the variables that move a program's files", needs(...ALL), async () => {
  await using machine = machineWith(...ALL);
  const moved = {
    CLAUDE_CONFIG_DIR: [".claude.json", "settings.json", "skills/hail/SKILL.md"],
    CODEX_HOME: ["config.toml"],
    GEMINI_CLI_HOME: [".gemini/settings.json", SHARED_SKILL],
    XDG_CONFIG_HOME: ["opencode/opencode.jsonc"],
    COPILOT_HOME: ["mcp-config.json", "skills/hail/SKILL.md"],
    HERMES_HOME: ["profiles/work/config.yaml", "profiles/work/skills/hail/SKILL.md"],
    PI_CODING_AGENT_DIR: ["mcp.json"],
  };
  const env = Object.fromEntries(Object.keys(moved).map((name) => [name, machine.path(`my ${name}`)]));
  machine.write("my HERMES_HOME/active_profile", "work\n");
  Deno.mkdirSync(machine.path("my HERMES_HOME/profiles/work"), { recursive: true });
  const paths = Object.entries(moved).flatMap(([name, files]) => files.map((file) => `my ${name}/${file}`));
  await machine.ok(["install", "all"], { env });
  for (const path of paths) assert.match(machine.read(path), /hail/, path);
  await machine.ok(["uninstall", "all"], { env });
  for (const path of paths) assert.ok(!machine.has(path), path);
});

Deno.test(
  "links stay links, and a skill that agents share stays until the last is uninstalled",
  needs("claude", "codex"),
  async () => {
    await using machine = machineWith("claude", "codex");
    Deno.mkdirSync(machine.path(".agents/skills"), { recursive: true });
    Deno.mkdirSync(machine.path(".claude"));
    Deno.symlinkSync("../.agents/skills", machine.path(".claude/skills"));
    Deno.renameSync(machine.path(".codex/config.toml"), machine.path("dotfile.toml"));
    Deno.symlinkSync("../dotfile.toml", machine.path(".codex/config.toml"));
    const before = machine.read("dotfile.toml");
    await machine.ok(["install", "all"]);
    assert.match(machine.read("dotfile.toml"), /mcp_servers\.hail/);
    assert.match(await machine.ok(["uninstall", "codex"]), /still used by claude-code/);
    assert.equal(machine.read(SHARED_SKILL), SKILL);
    assert.equal(machine.read("dotfile.toml"), before);
    await machine.ok(["uninstall", "claude-code"]);
    assert.deepEqual(snapshot(machine.path(".claude/skills")), {});
    assert.ok(Deno.lstatSync(machine.path(".codex/config.toml")).isSymlink);
  },
);

Deno.test(
  "the user's own entry and skill are refused, and come back after --force and uninstall",
  needs("claude", "codex"),
  async () => {
    await using machine = machineWith("claude", "codex");
    const config = `[mcp_servers.hail]\ncommand = "mine"\nenv = { KEY = "${SECRET}" }\n`;
    machine.write(".codex/config.toml", config);
    machine.write(".claude/settings.json", '{"permissions":{"allow":["mcp__hail"]}}');
    const before = snapshot(machine.home);
    const said = await machine.fails(
      3,
      ["install", "all"],
      /config\.toml already has.*--force[^]*Nothing was changed/,
    );
    assert.ok(!said.includes(SECRET));
    assert.match(await machine.ok(["uninstall", "codex"]), /hail did not add it/);
    assert.deepEqual(snapshot(machine.home), before);

    machine.write(SHARED_SKILL, "Mine.");
    await machine.fails(3, ["install", "codex", "--project"], /SKILL\.md already has/);
    await machine.ok(["install", "all", "--force"]);
    assert.equal(codexEntry(machine).command, PROGRAM);
    machine.write(".codex/config.toml", `later = 1\n${machine.read(".codex/config.toml")}`);
    await machine.ok(["uninstall", "all"]);
    assert.equal(
      JSON.stringify(parseToml(machine.read(".codex/config.toml"))),
      JSON.stringify({ later: 1, ...parseToml(config) }),
    );
    assert.equal(machine.read(SHARED_SKILL), "Mine.");
    assert.match(machine.read(".claude/settings.json"), /mcp__hail/);
  },
);

Deno.test(
  "an edit to what hail added stops install and uninstall, and --force keeps a copy",
  needs("codex"),
  async () => {
    await using machine = machineWith("codex");
    await machine.ok(["install", "codex"]);
    for (const command of ["install", "uninstall"]) {
      machine.write(SHARED_SKILL, `Edited before ${command}.`);
      const before = snapshot(machine.home);
      await machine.fails(3, [command, "codex"], /was edited.*--force/);
      assert.deepEqual(snapshot(machine.home), before);
      const [, copy] = /kept as (.*)\)/.exec(await machine.ok([command, "codex", "--force"]))!;
      assert.equal(machine.read(copy), `Edited before ${command}.`);
    }
    assert.ok(!machine.has(".agents"));
  },
);

Deno.test(
  "a second install follows a renamed agent, and keeps what the user added to the entry",
  needs("codex"),
  async () => {
    await using machine = machineWith("codex");
    const before = machine.read(".codex/config.toml");
    const identity = () => codexEntry(machine).args.at(-1);
    machine.configure({ agents: { a: { preset: "codex" }, far: { preset: "codex", host: "box" } } });
    await machine.ok(["install", "mcp"]);
    assert.deepEqual([identity(), machine.has(SHARED_SKILL)], ["a", false]);
    machine.configure({ agents: { a: { preset: "codex" }, b: { preset: "codex" } } });
    assert.match(await machine.ok(["install", "mcp"]), /^updated/);
    assert.equal(identity(), "codex");
    const installed = machine.read(".codex/config.toml");
    machine.write(".codex/config.toml", `${installed}startup_timeout_sec = 5\n`);
    assert.match(await machine.ok(["install", "mcp"]), /^unchanged/);
    machine.write(".codex/config.toml", installed);
    await machine.ok(["uninstall", "mcp"]);
    assert.equal(machine.read(".codex/config.toml"), before);
  },
);

Deno.test("uninstall --force cleans up after hail's record is lost", needs("codex"), async () => {
  await using machine = machineWith("codex");
  await machine.ok(["install", "codex"]);
  machine.write(".hail/installed.json", "{");
  await machine.fails(3, ["uninstall", "codex"], /installed\.json is damaged/);
  Deno.removeSync(machine.path(".hail/installed.json"));
  await machine.ok(["uninstall", "codex", "--force"]);
  assert.deepEqual([codexEntry(machine), machine.has(".agents/skills/hail")], [undefined, false]);
});

/** Codex comes first, and with a comment in its file leaves no traces of its own. pi then runs `body`. */
function withBrokenPi(body: string) {
  const machine = machineWith("codex");
  machine.write(".codex/config.toml", "# Mine\n");
  machine.write(".pi/agent/mcp.json", JSON.stringify({ note: SECRET }));
  machine.script("pi", body);
  return machine;
}

Deno.test(
  "a failure of a later agent's command takes back everything, and shows no secret",
  needs("codex"),
  async () => {
    const cases = {
      'cat "$HOME/.pi/agent/mcp.json" >&2; echo half >"$HOME/.pi/agent/mcp.json"; exit 9':
        /"pi mcp add" exited 9 .*redacted/,
      "exit 0": /"pi mcp add" added nothing/,
    };
    for (const [body, reason] of Object.entries(cases)) {
      await using machine = withBrokenPi(body);
      const before = snapshot(machine.home);
      assert.ok(!(await machine.fails(6, ["install", "all", "--project-hint"], reason)).includes(SECRET));
      assert.deepEqual(snapshot(machine.home), before);
    }
  },
);

Deno.test("Ctrl-C takes back everything, and ends the agent's command", needs("codex"), async () => {
  await using machine = withBrokenPi(`echo $$ >"$HOME/pi.pid"; ${gate()}`);
  const before = snapshot(machine.home);
  const install = machine.start(["install", "all"]);
  const pid = await machine.pid("pi");
  assert.ok(codexEntry(machine));
  install.kill("SIGINT");
  assert.equal((await install.done).code, 130);
  await untilGone(pid);
  Deno.removeSync(machine.path("pi.pid"));
  assert.deepEqual(snapshot(machine.home), before);
});

Deno.test(
  "real OpenClaw finds the entry and skill wherever its variables move them",
  needs("openclaw"),
  async () => {
    await using machine = machineWith("openclaw");
    const cases = [
      { OPENCLAW_HOME: machine.path("elsewhere") },
      { OPENCLAW_STATE_DIR: machine.path("state"), OPENCLAW_CONFIG_PATH: machine.path("claw.json") },
    ];
    for (const env of cases) {
      await machine.ok(["install", "openclaw"], { env });
      const { stdout } = await machine.spawn("sh", [
        "-c",
        "openclaw mcp show hail; openclaw skills info hail",
      ], { env }).done;
      assert.ok(stdout.includes(PROGRAM) && stdout.includes("hail/SKILL.md"), stdout);
    }
  },
);

Deno.test("a killed install can be uninstalled", needs("codex"), async () => {
  await using machine = withBrokenPi(`echo $$ >"$HOME/pi.pid"; ${gate()}`);
  const install = machine.start(["install", "all"]);
  await machine.pid("pi");
  install.kill();
  await install.done;
  await machine.ok(["uninstall", "all"]);
  assert.deepEqual([machine.read(".codex/config.toml"), machine.has(".agents")], ["# Mine\n", false]);
});

Deno.test("parallel installs lose none of each other's records", needs("claude", "codex", "pi"), async () => {
  await using machine = machineWith("claude", "codex", "pi");
  await Promise.all(["claude", "codex", "pi"].map((target) => machine.ok(["install", target])));
  assert.doesNotMatch(await machine.ok(["uninstall", "all"]), /^(?!removed)/m);
  assert.ok(!machine.has(".agents"));
});

Deno.test(
  "a file that hail cannot edit is named, without its content, and nothing changes",
  needs("codex", "pi", "hermes"),
  async () => {
    await using machine = machineWith("codex", "pi", "hermes");
    const cases = [
      [".codex/config.toml", `a = 1\nkey = ${SECRET}\n`, /config\.toml:2: .*TOML/],
      [".codex/config.toml", `mcp_servers = "${SECRET}"\n`, /mcp_servers must be a table/],
      [".pi/agent/mcp.json", `{\n"key": ${SECRET}}`, /mcp\.json:2: .*JSON/],
      [".pi/agent/mcp.json", "[]", /mcp\.json:1: /],
      [".pi/agent/mcp.json", Uint8Array.of(0xe9), /not UTF-8/],
      [".pi/agent/mcp.json", Uint8Array.of(0xff, 0xfe, 0x7b, 0, 0x7d, 0), /is UTF-16/],
      [".pi/agent/mcp.json", "{}", /read-only/, 0o444],
      [".hermes/config.yaml", `a: 1\nkey: "${SECRET}" x\n`, /config\.yaml:2: .*YAML/],
      ["AGENTS.md", "<!-- hail:start -->\nMine.\n", /must have one/],
    ] as const;
    for (const [path, content, reason, mode] of cases) {
      if (machine.has(path)) Deno.removeSync(machine.path(path));
      machine.write(path, content, mode);
      const before = snapshot(machine.home);
      assert.ok(!(await machine.fails(3, ["install", "all", "--project-hint"], reason)).includes(SECRET));
      await machine.ok(["uninstall", "all"]);
      assert.deepEqual(snapshot(machine.home), before);
      Deno.removeSync(machine.path(path));
    }
    Deno.symlinkSync("gone", machine.path(".codex/config.toml"));
    await machine.fails(3, ["install", "codex"], /link that leads nowhere/);
  },
);

Deno.test("--dry-run and --print write nothing", needs("claude"), async () => {
  await using machine = machineWith("claude");
  const before = snapshot(machine.home);
  assert.equal(
    (await machine.ok(["install", "all", "--dry-run"])).match(/^would add +claude-code/gm)!.length,
    4,
  );
  assert.match(await machine.ok(["install", "cli", "--dry-run"]), /^would add/);
  const printed = await machine.ok(["install", "codex", "--print"]);
  assert.ok(printed.includes(SKILL) && printed.includes("[mcp_servers.hail]"));
  const entries = (await machine.ok(["install", "mcp", "--print"])).split(/^==> .*\n/m).slice(1);
  assert.deepEqual(
    entries.map((text) => JSON.parse(text).mcpServers.hail).map(({ command, args }) => [command, ...args]),
    ["cursor", "claude-desktop"].map((name) => [PROGRAM, "mcp", "--as", name]),
  );
  assert.deepEqual(snapshot(machine.home), before);
  await machine.ok(["install", "all"]);
  const installed = snapshot(machine.home);
  assert.match(await machine.ok(["uninstall", "all", "--dry-run"]), /^would remove/);
  assert.deepEqual(snapshot(machine.home), installed);
});

Deno.test(
  "a hail in a folder with an awkward name is registered as it is, or refused",
  needs("codex"),
  async () => {
    await using machine = machineWith("codex");
    machine.agents({});
    const folder = machine.path(`it's "my" häil #1`);
    cpSync(dirname(PROGRAM), folder, { recursive: true });
    assert.equal((await machine.spawn(`${folder}/hail`, ["install", "codex"]).done).code, 0);
    assert.equal(codexEntry(machine).command, `${folder}/hail`);
    assert.match(await machine.ok(["doctor"]), /ok +mcp:codex .*häil #1\/hail answers/);
    Deno.renameSync(folder, machine.path("$HOME"));
    const { code, stderr } = await machine.spawn(machine.path("$HOME/hail"), ["install", "codex"]).done;
    assert.deepEqual([code, /for a variable/.test(stderr)], [6, true]);
  },
);

Deno.test(
  "install says what agents need to consult each other, and offers it",
  needs("codex", "tmux"),
  async () => {
    await using machine = machineWith("codex");
    if (machine.has(machine.configPath)) Deno.removeSync(machine.configPath);
    assert.match(
      await machine.ok(["install", "all"]),
      /^Next: hail init --yes, since agents can consult only/m,
    );
    for (const [key, next] of [["n", /Next: hail init,/], ["Enter", /Next: hail doctor/]] as const) {
      assert.ok(!machine.has(machine.configPath));
      const screen = await openScreen(machine, ["install", "all"]);
      await screen.shows(/Let your agents consult codex/);
      await screen.press(key);
      assert.match(await screen.shows(/exit=0/), next);
    }
    assert.match(await machine.ok(["list"], { env: { HAIL_SELF: "claude" } }), /^codex /);
  },
);
