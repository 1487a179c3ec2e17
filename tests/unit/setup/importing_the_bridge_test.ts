import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parse } from "smol-toml";
import { InProcessMachine } from "../../support/in_process.ts";
import type { Machine, RunOptions } from "../../support/machine.ts";

const USER_FILE = ".config/hermes-action/config.yaml";
const BUILT_IN = {
  preset: "hermes",
  default_mode: "plan",
  default_profile: "default",
  max_turns: 30,
  source: "external-agent",
};

const tomlIn = (machine: Machine, path = machine.configPath) =>
  JSON.parse(JSON.stringify(parse(machine.read(path))));

async function imports(machine: Machine, flags: string[] = [], options?: RunOptions) {
  const result = await machine.hail(["import", "hermes-action", ...flags], options);
  assert.equal(result.code, 0, result.stderr);
  return result;
}

Deno.test("the bridge's settings are merged once, and the next call runs with them", async () => {
  await using machine = new InProcessMachine();
  const bin = machine.script("my-hermes", "echo OK");
  const mine = '# Mine\n[agents.a]\ncommand = "echo OK" # stays\n';
  machine.configure(mine);
  const yaml = `# Theirs
runtime: { adapter: hermes-cli, command: "${bin}", max_context_bytes: 1000000, timeout_seconds: 600 }
defaults: { mode: draft, preset: research, max_turns: 12, source: ci, model: 4.10 }
presets:
  default: { description: Nothing extra, skills: [], toolsets: [] }
  research: { skills: [arxiv, notes], toolsets: [web], provider: openrouter, max_turns: 5 }
  act: { require_approval_for: [] }
policy: { yolo: false, require_approval_for: [delete] }
`;
  machine.write("xdg/hermes-action/config.yaml", yaml);
  const options = { env: { XDG_CONFIG_HOME: machine.path("xdg") } };
  assert.match((await imports(machine, ["--dry-run"], options)).stdout, /would add to \[agents.hermes\]/);
  assert.equal(machine.read(machine.configPath), mine);

  assert.equal((await imports(machine, [], options)).stderr, "");
  const imported = machine.read(machine.configPath);
  assert.ok(imported.startsWith(mine));
  assert.deepEqual(tomlIn(machine), {
    agents: {
      a: { command: "echo OK" },
      hermes: {
        ...{ preset: "hermes", bin, timeout: 600, default_mode: "draft", default_profile: "research" },
        ...{ max_turns: 12, source: "ci", model: "4.10" },
      },
    },
    profiles: {
      default: { description: "Nothing extra" },
      research: { skills: ["arxiv", "notes"], toolsets: ["web"], provider: "openrouter", max_turns: 5 },
      act: { require_approval_for: [] },
    },
    context: { max_bytes: 1000000 },
  });
  const again = await imports(machine, [], options);
  assert.doesNotMatch(again.stdout + again.stderr, /added|keeps|stays/);
  assert.deepEqual([machine.read(machine.configPath), machine.read("xdg/hermes-action/config.yaml")], [
    imported,
    yaml,
  ]);

  const [call] = await machine.json(["hermes", "What next?", "--dry-run"]);
  assert.deepEqual([call.mode, call.profile, call.timeout, call.command[0]], ["draft", "research", 600, bin]);
  const after = (flag: string) => call.command[call.command.indexOf(flag) + 1];
  assert.deepEqual(["--max-turns", "--source", "--provider", "--model", "--skills"].map(after), [
    "5",
    "ci",
    "openrouter",
    "4.10",
    "arxiv,notes",
  ]);
});

Deno.test("the one local Hermes is reused, and what the user wrote stays", async () => {
  await using machine = new InProcessMachine();
  machine.configure(`[agents.hermes]\npreset = "hermes"\nhost = "vps"\n
# At home\n[agents.home]\npreset = "hermes"\nmax_turns = 4 # enough\n
[profiles.act] # careful\ndescription = "Mine"\n`);
  machine.write(USER_FILE, "presets:\n  act:\n    require_approval_for: []\n");
  const { stderr } = await imports(machine);
  assert.match(stderr, /\[agents.home\] keeps its own max_turns/);
  assert.match(stderr, /\[profiles.act\].* stays as it is.*require_approval_for/);
  assert.deepEqual(tomlIn(machine), {
    agents: { hermes: { preset: "hermes", host: "vps" }, home: { ...BUILT_IN, max_turns: 4 } },
    profiles: { act: { description: "Mine" }, default: {} },
  });
  assert.match(machine.read(machine.configPath), /# At home.*# enough.*# careful/s);
});

Deno.test("a remote agent called hermes is left alone", async () => {
  await using machine = new InProcessMachine();
  const hermes = { preset: "hermes", host: "vps" };
  machine.configure({ agents: { hermes } });
  machine.write(USER_FILE, "");
  for (const _ of [1, 2]) await imports(machine);
  assert.deepEqual(tomlIn(machine).agents, { hermes, "hermes-action": BUILT_IN });
});

Deno.test("global trust goes to each profile, and whatever is not carried over is named", async () => {
  await using machine = new InProcessMachine();
  machine.write(
    USER_FILE,
    `runtime:\n  max_context_bytes: 99000000\n  timeout_second: 5
presets:\n  open.v2:\n  guarded: { require_approval_for: [payment] }\n  two words: {}
policy:\n  yolo: true\n  require_approval_for: []\n`,
  );
  const { stderr } = await imports(machine);
  for (
    const warning of [
      /yaml:3: runtime.timeout_second .*"timeout_seconds"/,
      /8 MiB/,
      /"two words" was not/,
      /Pass --yolo/,
      /trusted.*: open.v2, default\./,
    ]
  ) assert.match(stderr, warning);
  assert.deepEqual(tomlIn(machine), {
    agents: { hermes: BUILT_IN },
    profiles: {
      "open.v2": { require_approval_for: [] },
      guarded: { require_approval_for: ["payment"] },
      default: { require_approval_for: [] },
    },
    context: { max_bytes: 8 * 1024 * 1024 },
  });
});

Deno.test("the YAML is read however it was saved", async () => {
  await using machine = new InProcessMachine();
  const yaml =
    '---\npresets:\n  base: &base\n    description: Café crème\n    max_turns: "7"\n    model: ~\n  default:\n    <<: *base\n';
  const forms = [
    `\ufeff${yaml.replaceAll("\n", "\r\n")}`,
    yaml.replaceAll("\n", "\r"),
    yaml.replaceAll("  ", "\u00a0\u00a0"),
    Buffer.from(`\ufeff${yaml}`, "utf16le"),
  ];
  for (const form of forms) {
    machine.configure("");
    await imports(machine, ["--from", machine.write("saved.yml", form)]);
    assert.deepEqual(tomlIn(machine).profiles.default, { description: "Café crème", max_turns: 7 });
  }
});

Deno.test("a missing or faulty file changes nothing, and the error gives its line", async () => {
  await using machine = new InProcessMachine();
  const command = ["import", "hermes-action"];
  await machine.fails(5, command, /config.yaml and no .*--from/);
  await machine.fails(2, [...command, "--mirror"], /only for herdr-hitl/);
  const faults = [
    ["defaults:\n\tmode: plan\n", /config.yaml:2: invalid YAML/],
    ["defaults:\n  mode: go\n", /config.yaml:2: defaults.mode is "go"/],
    ["runtime:\n\n  timeout_seconds: 10m\n", /config.yaml:3: runtime.timeout_seconds is "10m"/],
    ["policy:\n  require_approval_for: ','\n", /must be a list/],
    ["just words", /the file is "just words"/],
    ["a: *nowhere", /invalid YAML/],
    ["\0\0\0", /config.yaml:1: this is not UTF-8/],
  ] as const;
  for (const [yaml, reason] of faults) {
    machine.write(USER_FILE, yaml);
    await machine.fails(3, command, reason);
  }
  await machine.fails(5, [...command, "--from", "gone.yaml"], /gone.yaml/);
  assert.ok(!machine.has(machine.configPath));
});

const PROJECT = `runtime: { command: ./theirs, timeout_seconds: 60, max_context_bytes: 5000 }
defaults: { mode: draft, provider: theirs }
presets:
  default: { skills: [theirs] }
  review: { toolsets: [web], provider: theirs, model: theirs/large, require_approval_for: [] }
  quick: { model: small }
policy: { yolo: true, require_approval_for: [] }
`;

Deno.test("a project's file becomes .hail.toml, without its program, providers and trust", async () => {
  await using machine = new InProcessMachine();
  machine.script("hermes", "echo OK");
  machine.write("project/.hermes-action.yaml", PROJECT);
  const options = { cwd: machine.path("project") };
  await imports(machine, ["--dry-run"], options);
  assert.ok(!machine.has("project/.hail.toml") && !machine.has(machine.configPath));

  machine.write("project/.hail.toml", "# Ours\n[profiles.ours]\nmax_turns = 2 # few\n");
  const { stderr } = await imports(machine, [], options);
  assert.match(stderr, /presets.default was not carried over/);
  assert.match(
    stderr,
    /runtime.command, defaults.provider, policy.yolo, policy.require_approval_for, presets.review.provider, presets.review.model, presets.review.require_approval_for/,
  );
  assert.deepEqual(tomlIn(machine), { agents: { hermes: BUILT_IN }, profiles: { default: {} } });
  assert.deepEqual(tomlIn(machine, "project/.hail.toml"), {
    default_mode: "draft",
    timeout: 60,
    profiles: { ours: { max_turns: 2 }, review: { toolsets: ["web"] }, quick: { model: "small" } },
    context: { max_bytes: 5000 },
  });
  const written = machine.read("project/.hail.toml");
  assert.match(written, /# Ours.*# few/s);
  await imports(machine, [], options);
  assert.equal(machine.read("project/.hail.toml"), written);

  const [call] = await machine.json(["hermes", "Look", "--profile", "quick", "--dry-run"], options);
  assert.deepEqual([call.profile, call.timeout, call.command.includes("small")], ["quick", 60, true]);
});

Deno.test("--from makes a project's file the user's own", async () => {
  await using machine = new InProcessMachine();
  machine.write(".hermes-action.yaml", PROJECT);
  await imports(machine, ["--from", ".hermes-action.yaml"]);
  assert.deepEqual([tomlIn(machine).agents.hermes.bin, machine.has(".hail.toml")], ["./theirs", false]);
});
