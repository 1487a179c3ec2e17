// What is particular to running Codex through its app server.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { Machine } from "../../support/machine.ts";
import type { Step } from "../../support/model_server.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { ALLOW_EVERYTHING } from "../../support/permissive_configs.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

const { shell, write, mcp } = REAL_AGENTS.codex;
const CONFIG = ".codex/config.toml";
const peer = { preset: "codex", cwd: "~/project" };

/** The model takes the steps that are pushed to `steps`, and says "Done." when there are none. */
function setUp(host: Machine) {
  const steps: Step[] = [];
  host.write("project/AGENTS.md", "PROJECT RULES");
  const { requests } = setUpRealAgent("codex", host, () => steps.shift() ?? { text: "Done." });
  const written = () => globSync("by-*", { cwd: host.path("project") }).sort();
  return { steps, requests, written, last: () => requests.at(-1)! };
}

Deno.test(
  "real Codex goes on with a conversation of codex exec, under today's settings and not those that it had",
  needs("codex"),
  async () => {
    await using machine = new Machine();
    const { steps, written, last } = setUp(machine);
    const config = machine.read(CONFIG);
    machine.write(".codex/fast.config.toml", 'model = "fast-model"\n');
    machine.configure({ agents: { peer } });
    const ask = (...flags: string[]) => machine.hail(["peer", "x", "--thread=t1", "--json", ...flags]);

    await ask("--permissions=full", "--extra-args=--profile fast");
    assert.equal(last().model, "fast-model");
    machine.write(CONFIG, config);

    steps.push(shell("touch by-shell"));
    const { outcome, input_tokens } = JSON.parse((await ask("--permissions=inherit")).stdout);
    assert.deepEqual([outcome, written(), input_tokens], ["blocked", [], 20]);
    assert.deepEqual([last().model, last().assistantText], ["scripted-model", "Done."]);

    steps.push(shell("touch by-shell; false"));
    const { code, stderr } = await ask("--permissions=edit", "--extra-args=-c model_reasoning_effort=high");
    assert.deepEqual(
      [code, written(), JSON.parse(last().body!).reasoning.effort],
      [0, ["by-shell"], "high"],
      stderr,
    );

    await machine.spawn("git", ["init", "-q", machine.path("project")]).done;
    await machine.ok(["peer", "x", "--permissions=edit", "--model=3.5"]);
    assert.deepEqual([last().model, last().userText.includes("PROJECT RULES")], ["3.5", true]);
    assert.equal(machine.read(CONFIG), config);

    await machine.fails(
      2,
      ["peer", "x", "--permissions=ask", "--extra-args=-p fast"],
      /prompts when it runs with -p/,
    );
  },
);

Deno.test("real Codex is not run with a broken config, or without its rules", needs("codex"), async () => {
  await using machine = new Machine();
  const { requests } = setUp(machine);
  machine.configure({ agents: { peer } });
  machine.write(".codex/rules/default.rules", "prefix_rule(");
  await machine.fails(6, ["peer", "x"], /rules are not valid.*default\.rules/s);
  machine.write(CONFIG, "model = ");
  await machine.fails(6, ["peer", "x"], /config\.toml/);
  assert.equal(requests.length, 0);
});

Deno.test("real Codex still signs in with CODEX_API_KEY", needs("codex"), async () => {
  await using machine = new Machine();
  setUp(machine);
  const [line, key] = /experimental_bearer_token = "(.*)"/.exec(machine.read(CONFIG))!;
  machine.write(CONFIG, machine.read(CONFIG).replace(line, "requires_openai_auth = true"));
  machine.configure({ agents: { peer } });
  assert.equal(await machine.ok(["peer", "x"], { env: { CODEX_API_KEY: key } }), "Done.");
});

Deno.test(
  "a saved rule does not open real Codex's advice with an extra flag either",
  needs("codex"),
  async () => {
    await using machine = new Machine();
    const { steps, written, last } = setUp(machine);
    ALLOW_EVERYTHING.codex(machine);
    machine.configure({ agents: { peer } });
    const schema = machine.write("schema.json", '{"type": "object"}');
    steps.push(shell("touch by-shell"), mcp("mine", "write", {}));
    await machine.ok(["peer", "x", "--mode=advice", `--extra-args=--output-schema ${schema}`]);
    assert.equal(JSON.parse(last().body!).text.format.type, "json_schema");
    assert.deepEqual([written(), machine.has("mine.called"), last().toolResults.length], [[], false, 2]);
  },
);

Deno.test("real Codex puts its prompts and questions to the person", needs("codex"), async () => {
  await using machine = new Machine();
  const { steps, written, last } = setUp(machine);
  const stock = machine.read(CONFIG);
  ALLOW_EVERYTHING.codex(machine);
  const server = /\[mcp_servers\.mine\][^]*\]\n/.exec(machine.read(CONFIG))![0];
  machine.write(CONFIG, `${stock}\n${server}`);
  Deno.removeSync(machine.path(".codex/rules"), { recursive: true });
  const config = machine.read(CONFIG);
  const extra_args = ["--enable", "request_permissions_tool"];
  const { answer } = await withPhone(machine, { ...peer, permissions: "ask", extra_args });
  const options = ["Red", "Blue"].map((label) => ({ label, description: "A colour" }));
  const outside = { sandbox_permissions: "require_escalated", justification: "It must write." };
  steps.push(
    shell("touch by-shell"),
    { tool: "exec_command", input: { cmd: "touch by-shell", ...outside } },
    write(machine.path("project/by-no"), "the new line"),
    mcp("mine", "write", { what: "a note" }),
    {
      tool: "message_user__request_user_input",
      input: { questions: [{ id: "q", header: "Colour", question: "Which colour?", options }] },
    },
    {
      tool: "permissions__request_permissions",
      input: { permissions: { file_system: { write: [machine.path("project")] } } },
    },
    shell("touch by-grant"),
  );
  const hail = machine.start(["peer", "x"]);
  assert.match(await answer(/Allow/), /shell[^]*touch by-shell[^]*It must write/);
  assert.match(await answer(/Decline/), /apply_patch[^]*project\/by-no\n> \+the new line/);
  assert.match(await answer(/Allow/), /mcp__mine__write[^]*a note/);
  assert.match(await answer(/Blue/), /Which colour\?/);
  assert.match(await answer(/Allow/), /request_permissions[^]*project/);
  const { code, stdout, stderr } = await hail.done;
  assert.deepEqual([code, stdout], [0, "Done.\n"], stderr);
  assert.match(stderr, /denied: Edit\. Its prompt was answered with no/);
  assert.deepEqual([written(), machine.has("mine.called")], [["by-grant", "by-shell"], true]);
  assert.match(last().toolResults[4], /Blue/);
  assert.deepEqual([machine.read(CONFIG), machine.has(".codex/rules")], [config, false]);
});

Deno.test(
  "a steer that cuts real Codex's answer short loses and doubles no text",
  needs("codex"),
  async () => {
    await using machine = new Machine();
    const { steps, last } = setUp(machine);
    machine.configure({ agents: { peer } });
    async function* unfinished() {
      yield "It is red";
      await new Promise(() => {});
    }
    steps.push({ text: unfinished() }, { text: "Blue, then." });
    const { id, thread } = await send(machine, "peer", "x");
    const stepsShown = () => machine.ok(["thread", thread, "--steps"]);
    await until("the answer streams", async () => (await stepsShown()).includes("It is red"));
    assert.match(await machine.ok(["steer", id, "Make it blue"]), /next step/);
    assert.equal(await machine.ok(["wait", id]), "Blue, then.");
    assert.equal(last().userText.match(/Make it blue/g)!.length, 1);
    assert.deepEqual((await stepsShown()).match(/It is red|Blue, then/g), ["It is red", "Blue, then"]);
  },
);
