import assert from "node:assert/strict";
import { machineWith, snapshot } from "../../support/installing.ts";
import { MOD, setUpInteractiveClaude } from "../../support/live/claude.ts";
import { Machine } from "../../support/machine.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { locate, needs } from "../../support/programs.ts";
import { endsWith } from "../../support/questions.ts";
import { inTurn, REAL_AGENTS } from "../../support/real_agents.ts";
import { openTerminal } from "../../support/screen.ts";
import { signal, until } from "../../support/waiting.ts";

const INSTALL = ["install", "claude-code", "--approvals"];
const SETTINGS = ".claude/settings.json";
const ASKS_FIRST = ["--permission-mode", "default", "Go."];
const ATTENDED = { CLAUDE_CODE_ENTRYPOINT: "cli", CLAUDE_CODE_SESSION_ATTENDED: "1" };

/** A person who is away, and a Claude Code that is not shared, whose model runs each command in turn. */
async function setUp(machine: Machine, commands: string[], tables = {}) {
  const model = setUpInteractiveClaude(machine, inTurn(...commands.map(REAL_AGENTS.claude.shell)));
  const phone = await withPhone(machine, { preset: "claude" }, tables);
  await machine.ok(INSTALL);
  await machine.ok(["human", "away"]);
  return {
    ...phone,
    model,
    open: () => openTerminal(machine, [machine.path("tools/claude"), ...ASKS_FIRST]),
  };
}

const audited = async (machine: Machine) =>
  (await machine.json(["audit"])).map(({ event, by }) => `${event} ${by}`);

function runHook(machine: Machine, env = {}, tool_name = "Bash", stdin?: string) {
  stdin ??= JSON.stringify({ session_id: "s", cwd: "/shop", tool_name, tool_input: { command: "ls" } });
  return machine.start(["_permission-hook"], { stdin, env: { ...ATTENDED, ...env } });
}

Deno.test(
  "the phone allows one call of real Claude Code, saves no rule, and denies another",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const { answer, open, model } = await setUp(machine, ["touch one", "touch one", "touch two"]);
    const settings = machine.read(SETTINGS);
    const screen = await open();
    assert.match(await answer(/Allow/), /Let claude use Bash\?[^]*> command: touch one/);
    assert.match(await answer(/Allow/), /touch one/);
    assert.match(await answer(/Decline/), /touch two/);
    await screen.shows(/Done\./);
    assert.deepEqual([machine.has("one"), machine.has("two"), machine.read(SETTINGS)], [
      true,
      false,
      settings,
    ]);
    assert.match(JSON.stringify(model.requests.at(-1)!.toolResults.at(-1)), /did not allow this/);
    assert.deepEqual(await audited(machine), ["approved user", "approved user", "rejected user"]);
  },
);

Deno.test(
  "real Claude Code's prompt stays in the terminal after silence, and while the person is here, but not once they leave",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const { open, telegram } = await setUp(machine, ["touch one", "touch two", "touch three"], {
      human: { approval_timeout: "2s" },
    });
    const screen = await open();
    await telegram.post(/touch one[^]*Expired/);
    await machine.ok(["human", "here"]);
    await screen.shows(/touch one[^]*Do you want to proceed/);
    assert.ok(!machine.has("one"));
    await screen.press("Enter");
    await screen.shows(/touch two[^]*Do you want to proceed/);
    await until("the dialog takes the key", async () => {
      await screen.press("Enter");
      return await until("the command runs", () => machine.has("two"), 3000).catch(() => false);
    });
    await screen.shows(/touch three[^]*Do you want to proceed/);
    assert.deepEqual([telegram.posts.length, await audited(machine)], [1, ["expired hail"]]);
    await machine.ok(["human", "away"]);
    await telegram.post(/touch three/);
    assert.equal(telegram.posts.length, 2);
  },
);

for (
  const [ending, reason] of [["Enter", /settled in the terminal/], ["Escape", /./], [
    "SIGKILL",
    /has ended/,
  ]] as const
) {
  Deno.test(
    `${ending} at real Claude Code's dialog withdraws the question from the phone`,
    needs("claude", "tmux"),
    async () => {
      await using machine = new Machine();
      const { open, question, telegram } = await setUp(machine, ["touch one"]);
      const screen = await open();
      await question();
      await screen.shows(/Do you want to proceed/);
      if (ending !== "SIGKILL") await screen.press(ending);
      else {
        const files = [...Deno.readDirSync(machine.path(".claude/sessions"))];
        signal(parseInt(files.find(({ name }) => /^\d+\.json$/.test(name))!.name), ending);
      }
      await telegram.post(new RegExp(`Withdrawn: .*${reason.source}`));
      if (ending === "Enter") await until("the command has run", () => machine.has("one"));
      else assert.ok(!machine.has("one"));
    },
  );
}

Deno.test("real headless Claude Code asks nobody", needs("claude"), async () => {
  await using machine = new Machine();
  const { telegram } = await setUp(machine, ["touch one"]);
  await endsWith(machine.spawn("env", ["claude", "-p", ...ASKS_FIRST]), 0, "Done.\n");
  assert.deepEqual([machine.has("one"), telegram.posts], [false, []]);
});

Deno.test("--approvals gives no decision unless the person is away, can be asked, and can answer with a yes", async () => {
  await using machine = new Machine();
  const { telegram } = await withPhone(machine, { preset: "claude" });
  await endsWith(runHook(machine), 0);
  for (const marker of ["afk", "2020-01-01T00:00:00Z"]) {
    machine.write(".hail/away", marker);
    await endsWith(runHook(machine), 0);
  }
  await machine.ok(["human", "away"]);
  await endsWith(runHook(machine, { HAIL_SELF: "peer" }), 0);
  await endsWith(runHook(machine, {}, "AskUserQuestion"), 0);
  await endsWith(runHook(machine, {}, "Bash", "{not json"), 0);
  for (const [config, reason] of [["", /no phone is set up/], ["[human", /agents.toml/]] as const) {
    machine.configure(config);
    await endsWith(runHook(machine), 0, "", reason);
  }
  assert.deepEqual(telegram.posts, []);
});

Deno.test("--approvals outlasts a plain install, and goes with the mod", needs("claude"), async () => {
  await using machine = machineWith("claude");
  await machine.fails(2, ["install", "codex", "--approvals"], /only for the target claude-code/);
  machine.configure({ agents: { claude: { preset: "claude" } } });
  const before = snapshot(machine.home);
  assert.match(await machine.ok([...INSTALL, "--dry-run"]), /would add +claude-code approvals/);
  assert.deepEqual(snapshot(machine.home), before);
  await machine.ok(INSTALL);
  assert.doesNotMatch(await machine.ok(["install", "claude-code"]), /added|updated|removed/);
  const doctor = async () => (await machine.hail(["doctor"])).stdout;
  assert.match(await doctor(), /ok +approvals:claude-code/);
  const installed = machine.read(SETTINGS);
  machine.write(SETTINGS, installed.replace("{", '\ufeff{"disableAllHooks": true,'));
  Deno.removeSync(machine.path(`${MOD}/approvals`));
  const complaints = await doctor();
  assert.match(complaints, /approvals:claude-code.*is gone.*--approvals/);
  assert.match(complaints, /disableAllHooks in .* keeps hail's mod from running/);
  machine.write(SETTINGS, installed);
  await machine.ok(INSTALL);
  assert.match(await machine.ok(["uninstall", "claude-code"]), /removed +claude-code approvals/);
  assert.deepEqual([machine.has(SETTINGS), machine.has(MOD)], [false, false]);
});

Deno.test(
  "an install or uninstall takes out the last release's hook, and an install keeps its effect",
  needs("claude", "released_hail"),
  async () => {
    const mine = '{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "mine" }] }';
    const old = `{\n\t"hooks": {\n\t\t"PermissionRequest": [\n\t\t\t${mine}\n\t\t]\n\t}\n}`;
    await using machine = machineWith("claude");
    machine.write(SETTINGS, old);
    for (const upgrades of [true, false]) {
      assert.equal((await machine.spawn(locate("released_hail")!, INSTALL).done).code, 0);
      assert.match(machine.read(SETTINGS), /_permission-hook/);
      if (upgrades) {
        const changes = await machine.ok(["install", "all"]);
        assert.match(changes, /removed +claude-code hook[^]*added +claude-code approvals/);
        assert.deepEqual(JSON.parse(machine.read(SETTINGS)).hooks, JSON.parse(old).hooks);
      }
      await machine.ok(["uninstall", "claude-code"]);
      assert.deepEqual([machine.read(SETTINGS), machine.has(MOD)], [old, false]);
    }
  },
);
