import assert from "node:assert/strict";
import { ask, CLAUDE, sessionsUsed } from "../../support/conversations.ts";
import { fakeClaude, historySent } from "../../support/fake_claude.ts";
import { gate, Machine } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

Deno.test("advice and action keep a session each, and each is told only what it missed", async () => {
  await using machine = new Machine();
  machine.fake(fakeClaude(), CLAUDE);
  await ask(machine, "One");
  await ask(machine, "Two", "--mode=advice");
  assert.deepEqual(historySent(machine), ["[user] One", "[fake] Reply 1"]);
  await ask(machine, "Three", "--mode=action");
  assert.deepEqual(historySent(machine), ["[user] Two", "[fake] Reply 2"]);
  await ask(machine, "Four");
  assert.deepEqual(historySent(machine), []);
  assert.deepEqual(sessionsUsed(machine), [1, 2, 1, 1]);
});

Deno.test("a dry run shows the resumption and leaves the session, which a task then resumes", async () => {
  await using machine = new Machine();
  machine.fake(fakeClaude(), CLAUDE);
  await ask(machine, "One");
  const [{ command, session }] = await machine.json(["fake", "x", "--thread=t1", "--dry-run"]);
  assert.deepEqual(command.slice(-2), ["--resume", session]);
  const [{ id: task }] = await machine.json(["send", "fake", "Two", "--thread=t1"]);
  assert.equal(await machine.ok(["wait", task]), "Reply 2");
  assert.deepEqual([sessionsUsed(machine), historySent(machine)], [[1, 1], []]);
});

Deno.test("two calls at once never share a session, and the later one's stays", async () => {
  await using machine = new Machine();
  machine.agents({
    fake: [fakeClaude({ before: `case $prompt in *Slow) ${gate()} ;; esac` }), CLAUDE],
    lead: `echo $$ >"$HOME/lead.pid"; ${gate("never")}`,
  }, { policy: { act: { lead: ["fake"] } } });
  // Only what an agent asks from inside a call runs side by side.
  machine.start(["lead", "Work", "--thread=t1"]);
  await machine.pid("lead");
  const start = (message: string) =>
    machine.start(["fake", message, "--thread=t1", "--mode=action"], { env: { HAIL_SELF: "lead" } });
  await start("One").done;
  const slow = start("Slow");
  await until("the slow call runs", () => machine.lines("sessions").length === 2);
  await start("Quick").done;
  assert.deepEqual(historySent(machine), ["[lead] One", "[fake] Reply 1"]);
  slow.kill();
  await slow.done;
  await start("Next").done;
  assert.deepEqual(sessionsUsed(machine), [1, 1, 2, 2]);
});
