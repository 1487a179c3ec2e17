// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { FORWARDED } from "../../../src/setup/install/server_entry.ts";
import { setUpOverheardAgent } from "../../support/installing.ts";
import { HAIL, Machine, ROOT } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import {
  REAL_AGENT_NAMES,
  REAL_AGENTS,
  setUpRealAgent,
  startOpenClawGateway,
} from "../../support/real_agents.ts";

const SKILL = Deno.readTextFileSync(`${ROOT}/integrations/plugin/skills/hail/SKILL.md`);
/** Codex gives a model that it does not know only the path. */
const SKILL_LISTING = /Consult another AI agent through hail|hail\/SKILL\.md/;
const SLOW = { limitMs: 400_000 };

/** Keeps what it was asked, and what it inherited from the server. */
const HELPER = 'cat >"$HOME/asked"; echo "$SSH_AUTH_SOCK" >"$HOME/socket"; echo Check the cron lock.';

const consulting = (call) => ({ toolResults }) =>
  toolResults.length === 0
    ? call({ agent: "helper", message: "Why is it stuck?" })
    : { text: toolResults[0].includes("Check the cron lock.") ? "Consulted." : toolResults[0] };

/** The agent as its user would run it, with nothing of hail's in the environment. */
const BY_HAND = {
  claude: ["-p", "Go."],
  codex: ["exec", "--skip-git-repo-check", "Go."],
  gemini: ["--skip-trust", "--prompt=Go."],
  opencode: ["run", "Go."],
  copilot: ["--allow-tool=hail", "-p", "Go."],
  pi: ["-p", "Go."],
  hermes: ["chat", "-Q", "--query=Go."],
  openclaw: ["agent", "--agent", "main", "--session-key", "by-hand", "--message", "Go."],
};

for (const name of REAL_AGENT_NAMES) {
  Deno.test(`after install, real ${name} knows the skill and calls hail_ask`, needs(name), async () => {
    await using machine = new Machine();
    const told = setUpOverheardAgent(
      name,
      machine,
      consulting((input) => REAL_AGENTS[name].mcp("hail", "hail_ask", input)),
    );
    const helper = { command: machine.script("helper", HELPER) };
    machine.configure({ agents: { mine: { preset: name, timeout: 300 }, helper } });
    const cwd = machine.path("project");
    Deno.mkdirSync(cwd);
    const env = { SSH_AUTH_SOCK: machine.path("ssh-agent") };
    assert.match(await machine.ok(["install", name], SLOW), /^added .* skill .*\nadded .* MCP server /);
    assert.match(await machine.ok(["doctor"]), /ok +skill:.*\nok +mcp:.* answers as hail /);
    if (name === "openclaw") {
      Object.assign(machine.env, env);
      await startOpenClawGateway(machine);
    }

    const byHand = await machine.spawn("env", [name, ...BY_HAND[name]], { ...SLOW, cwd, env }).done;
    assert.match(byHand.stdout, /Consulted\./, byHand.stdout + byHand.stderr);
    assert.match(machine.read("asked"), /from: mine · to: helper .* hop 1\/3 · mode: advice/);
    assert.equal(machine.read("socket").trim(), env.SSH_AUTH_SOCK);
    assert.ok(SKILL_LISTING.test(told()), "the model is told of the skill");
    // A gateway has the variables that it was started with, and not those of a call.
    if (name === "openclaw") return;

    // The registered name is now wrong, and the files are not where the server would look by itself.
    machine.configure({ agents: { other: { preset: name, timeout: 300 }, helper } });
    Deno.renameSync(machine.configPath, machine.path("moved.toml"));
    const moved = { HAIL_CONFIG: machine.path("moved.toml"), HAIL_HOME: machine.path("state") };
    assert.equal(
      await machine.ok(["other", "Go.", "--thread", "t1"], { ...SLOW, cwd, env: moved }),
      "Consulted.",
    );
    assert.match(machine.read("asked"), /from: other · to: helper · thread: t1 · hop 2\/3/);
    assert.equal(machine.read("socket").trim(), "");
    assert.match(await machine.ok(["thread", "t1", "--tree"], { env: moved }), /\n└─ other → helper/);
    assert.equal(
      await machine.ok(["other", "Go.", "--mode=advice"], { ...SLOW, cwd, env: moved }),
      "Consulted.",
    );
  });
}

/** The files of a clone that the marketplaces and the skills installer read. */
function clone(machine: Machine) {
  for (const path of [".agents", ".claude-plugin", "integrations"]) {
    cpSync(`${ROOT}/${path}`, `${machine.root}/clone/${path}`, { recursive: true });
  }
  return `${machine.root}/clone`;
}

async function succeeds(machine: Machine, ...argv: string[]) {
  const { code, stdout, stderr } = await machine.spawn("env", argv).done;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

const PLUGINS = {
  claude: { verb: "install", server: "plugin_hail_hail", flags: ["--allowedTools", "mcp__plugin_hail_hail"] },
  codex: { verb: "add", server: "hail", flags: ["--enable", "plugins"] },
};

for (const [name, { verb, server, flags }] of Object.entries(PLUGINS)) {
  Deno.test(`the repository is a plugin marketplace for real ${name}`, needs(name), async () => {
    await using machine = new Machine();
    const told = setUpOverheardAgent(
      name,
      machine,
      consulting((input) => REAL_AGENTS[name].mcp(server, "hail_ask", input)),
    );
    machine.agents({ helper: HELPER });
    await machine.ok(["install", "cli", "--dir", "~/tools"]);
    const enable = name === "codex" ? flags : [];
    await succeeds(machine, name, ...enable, "plugin", "marketplace", "add", clone(machine));
    await succeeds(machine, name, ...enable, "plugin", verb, "hail@hail");

    const socket = machine.path("ssh-agent");
    assert.match(
      await succeeds(machine, `SSH_AUTH_SOCK=${socket}`, name, ...BY_HAND[name], ...flags),
      /Consulted\./,
    );
    assert.match(machine.read("asked"), new RegExp(`from: ${name} · to: helper`));
    assert.equal(machine.read("socket").trim(), socket);
    assert.ok(SKILL_LISTING.test(told()), "the model is told of the skill");
  });
}

Deno.test("the Codex plugin forwards the same variables as an install", () => {
  const { mcpServers } = JSON.parse(Deno.readTextFileSync(`${ROOT}/integrations/plugin/codex-mcp.json`));
  assert.deepEqual(mcpServers.hail.env_vars, [...FORWARDED, "CODEX_HOME"]);
});

Deno.test(
  "skills add finds the skill, and install then leaves its copy alone",
  needs("skills", "codex"),
  async () => {
    await using machine = new Machine();
    setUpRealAgent("codex", machine, () => ({ text: "" }));
    await succeeds(
      machine,
      "DO_NOT_TRACK=1",
      locate("skills")!,
      "add",
      clone(machine),
      "-g",
      "-y",
      "-a",
      "codex",
    );
    assert.equal(machine.read(".agents/skills/hail/SKILL.md"), SKILL);
    assert.match(await machine.ok(["install", "codex"]), /^unchanged +codex +skill/);
    await machine.ok(["uninstall", "codex"]);
    assert.equal(machine.read(".agents/skills/hail/SKILL.md"), SKILL);
  },
);

Deno.test("real Claude Code uses a project's skill, hint and .mcp.json", needs("claude"), async () => {
  await using machine = new Machine();
  const told = setUpOverheardAgent(
    "claude",
    machine,
    consulting((input) => REAL_AGENTS.claude.mcp("hail", "hail_ask", input)),
  );
  machine.agents({ helper: HELPER });
  const cwd = machine.path("project");
  Deno.mkdirSync(cwd);
  await machine.ok(["install", "claude-code", "--project", "--project-hint"], { cwd });
  await machine.ok(["install", "mcp", "--write"], { cwd });
  assert.equal(
    JSON.parse(machine.read("project/.mcp.json")).mcpServers.hail.command,
    Deno.realPathSync(HAIL),
  );
  const { stdout } = await machine.spawn("env", ["claude", "-p", "Go.", "--allowedTools", "mcp__hail"], {
    cwd,
  }).done;
  assert.match(stdout, /Consulted\./);
  assert.ok(SKILL_LISTING.test(told()), "the model is told of the skill");
  assert.ok(told().includes("get a second opinion through hail"), "the model is given the hint");
});
