import assert from "node:assert/strict";
import { machineWith, snapshot } from "../../support/installing.ts";
import { Machine } from "../../support/machine.ts";
import { MODEL_KEY } from "../../support/model_server.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { needs } from "../../support/programs.ts";
import { endsWith } from "../../support/questions.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { openTerminal } from "../../support/screen.ts";
import { signal, until } from "../../support/waiting.ts";

const INSTALL = ["install", "claude-code", "--approvals"];
const SETTINGS = ".claude/settings.json";
const ASKS_FIRST = ["--permission-mode", "default", "Go."];
const ATTENDED = { CLAUDE_CODE_ENTRYPOINT: "cli", CLAUDE_CODE_SESSION_ATTENDED: "1" };

/** A person who is away, and a Claude Code with the hook, whose model runs each command in turn. */
async function setUp(machine: Machine, commands: string[], tables = {}) {
  const model = setUpRealAgent("claude", machine, inTurn(...commands.map(REAL_AGENTS.claude.shell)));
  machine.write(
    ".claude.json",
    JSON.stringify({
      ...JSON.parse(machine.read(".claude.json")),
      hasCompletedOnboarding: true,
      projects: { [machine.home]: { hasTrustDialogAccepted: true } },
      customApiKeyResponses: { approved: [MODEL_KEY.slice(-20)] },
    }),
  );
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
  "real Claude Code's prompt stays in the terminal after silence, and while the person is here",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const { open, telegram } = await setUp(machine, ["touch one", "touch two"], {
      human: { approval_timeout: "2s" },
    });
    const screen = await open();
    await telegram.post(/touch one[^]*Expired/);
    await machine.ok(["human", "here"]);
    await screen.shows(/touch one[^]*Do you want to proceed/);
    assert.ok(!machine.has("one"));
    await screen.press("Enter");
    await screen.shows(/touch two[^]*Do you want to proceed/);
    await until(
      "the dialog takes the key",
      async () => machine.has("two") || void await screen.press("Enter"),
    );
    assert.deepEqual([telegram.posts.length, await audited(machine)], [1, ["expired hail"]]);
  },
);

for (
  const [ending, reason] of [["Enter", /answered in the terminal/], ["Escape", /./], [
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

Deno.test("the hook gives no decision unless the person is away, can be asked, and can answer with a yes", async () => {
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

Deno.test(
  "the hook goes in once beside the user's own, and uninstall gives back the old bytes",
  needs("claude"),
  async () => {
    const mine = '{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "mine" }] }';
    for (
      const old of [undefined, `{\n\t"hooks": {\n\t\t"PermissionRequest": [\n\t\t\t${mine}\n\t\t]\n\t}\n}`]
    ) {
      await using machine = machineWith("claude");
      if (old) machine.write(SETTINGS, old);
      const before = snapshot(machine.home);
      assert.match(
        await machine.ok([...INSTALL, "--print"]),
        /hook: .*settings.json[^]*"\/.* _permission-hook",\s+"timeout": 86400/,
      );
      assert.match(await machine.ok([...INSTALL, "--dry-run"]), /would add +claude-code hook/);
      assert.deepEqual(snapshot(machine.home), before);
      await machine.ok(INSTALL);
      assert.doesNotMatch(await machine.ok(INSTALL), /added|updated/);
      assert.equal(JSON.parse(machine.read(SETTINGS)).hooks.PermissionRequest.length, old ? 2 : 1);
      assert.equal(machine.read(SETTINGS).includes(mine), old !== undefined);
      assert.match(await machine.ok(["uninstall", "claude-code"]), /removed +claude-code hook[^]*permission/);
      assert.equal(machine.has(SETTINGS) ? machine.read(SETTINGS) : undefined, old);
    }
  },
);

Deno.test(
  "doctor finds a hook that cannot run, and a faulty place for it stops the whole install",
  needs("claude"),
  async () => {
    await using machine = machineWith("claude");
    await machine.fails(2, ["install", "codex", "--approvals"], /only for the target claude-code/);
    machine.configure({ agents: { claude: { preset: "claude" } } });
    machine.write(SETTINGS, '{"hooks": {"PermissionRequest": {}}}');
    await machine.fails(3, INSTALL, /hooks.PermissionRequest must be a list/);
    assert.ok(!machine.has(".claude/skills"));
    machine.write(SETTINGS, "{}");
    await machine.ok(INSTALL);
    const installed = machine.read(SETTINGS);
    for (
      const [text, line] of [
        [installed, /ok +hook:claude-code/],
        [installed.replace("{", '{"disableAllHooks": true,'), /hook:claude-code.*disableAllHooks/],
        [
          installed.replace(/"command": ".* _/, '"command": "/moved/hail _'),
          /hook:claude-code.*no program \/moved\/hail/,
        ],
        ["{}", /hook:claude-code.*is gone.*--approvals/],
      ] as const
    ) {
      machine.write(SETTINGS, text);
      assert.match((await machine.hail(["doctor"])).stdout, line);
    }
  },
);
