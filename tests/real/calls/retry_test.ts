import assert from "node:assert/strict";
import { jsonLines, Machine } from "../../support/machine.ts";
import type { Step } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { send } from "../../support/tasks.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const statusOf = async (machine: Machine, id: string) =>
  jsonLines((await machine.hail(["status", id, "--json"])).stdout)[0];

Deno.test("real Claude Code carries on where its worker was killed", needs("claude"), async () => {
  await using machine = new Machine();
  const steps: Step[] = [REAL_AGENTS.claude.shell("echo STEP-ONE"), { hang: true }];
  const { requests } = setUpRealAgent("claude", machine, () => steps.shift() ?? { text: "Done." });
  machine.configure({ agents: { peer: { preset: "claude" } } });
  const { id } = await send(machine, "peer", "Migrate the tables");
  await until(
    "its step is stored",
    () => requests.length === 2 && machine.query("SELECT 1 FROM events WHERE kind = 'tool_end'").length > 0,
  );
  const worker = machine.ownerOf(id);
  signal(worker, "SIGKILL");
  await untilGone(worker);

  const [retry] = await machine.json(["retry", id]);
  assert.equal(await machine.ok(["wait", retry.id]), "Done.");
  const { body } = requests.at(-1)!;
  assert.equal(body!.split("Migrate the tables").length, 2);
  assert.match(body!, /Migrate the tables.*STEP-ONE.*Your work on the last request was interrupted/);
});

Deno.test("a task waits for the reset that real Codex names", needs("codex"), async () => {
  await using machine = new Machine();
  const resets_at = Math.floor(Date.now() / 60_000) * 60 + 7200;
  const error = { type: "usage_limit_reached", plan_type: "pro", resets_at };
  setUpRealAgent("codex", machine, () => ({ status: 429, message: "", body: { error } }));
  machine.configure({ agents: { peer: { preset: "codex" } } });
  const { id } = await send(machine, "peer", "x", "--wait-for-limit");
  const notBefore = await until(
    "it waits",
    () => machine.query("SELECT not_before FROM tasks")[0].not_before,
  );
  assert.equal(notBefore, resets_at + 70);
  assert.match((await statusOf(machine, id)).waits_for, /^peer's usage limit, until /);
});
