import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import type { ModelRequest } from "../../support/model_server.ts";
import { locate, needs } from "../../support/programs.ts";
import { setUpRealAgent } from "../../support/real_agents.ts";

/** A plugin of the person's that loads only because their settings enable it, with a mod that adds to each prompt. */
function addOwnMod(machine: Machine) {
  const folder = ".claude/skills/mine";
  machine.write(`${folder}/.claude-plugin/plugin.json`, '{"name":"mine","defaultEnabled":false}');
  machine.write(`${folder}/hooks/hooks.json`, '{"modules":["./register.js"]}');
  machine.write(
    `${folder}/hooks/register.js`,
    "export function register(on) { on('turn.start', ($, e, next) => next(e)); }",
  );
  const settings = JSON.parse(machine.read(".claude/settings.json"));
  machine.write(
    ".claude/settings.json",
    JSON.stringify({
      ...settings,
      enabledPlugins: { "mine@skills-dir": true },
      hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo my hook ran" }] }] },
    }),
  );
}

Deno.test("hail's own calls load all of Claude Code's setup but hail's mod", needs("claude"), async () => {
  await using machine = new Machine();
  let request: ModelRequest;
  setUpRealAgent("claude", machine, (latest) => (request = latest, { text: "Done." }));
  await machine.ok(["install", "claude-code"]);
  addOwnMod(machine);
  // As Claude Code's installer leaves it.
  const bin = machine.path("linked-claude");
  Deno.symlinkSync(locate("claude")!, bin);
  machine.write("mine.json", '{"model":"my-model"}');
  const wrapper = machine.script("wrapped-claude", `exec '${bin}' --settings "$HOME/mine.json" "$@"`);
  machine.configure({
    agents: {
      plain: { preset: "claude", bin },
      flagged: { preset: "claude", bin, extra_args: ["--settings=mine.json"] },
      wrapped: { preset: "claude", bin: wrapper },
    },
  });

  await machine.ok(["plain", "Hello", "--extra-args", "--debug-file debug.log"]);
  const loaded = [...machine.read("debug.log").matchAll(/hooks module (\S+)@skills-dir loaded/g)];
  assert.deepEqual(loaded.map(([, name]) => name), ["mine"]);
  for (const part of [/my hook ran/, /- hail: /, /mcp__hail__hail_ask/]) assert.match(request!.body!, part);

  for (const agent of ["flagged", "wrapped"]) {
    await machine.ok([agent, "Hello"]);
    assert.equal(JSON.parse(request!.body!).model, "my-model", agent);
  }
});
