import assert from "node:assert/strict";
import { zonedTime } from "../../../src/base/text/times.ts";
import { fastForward, skippingClock } from "../../support/clock.ts";
import { fakeClaude } from "../../support/fake_claude.ts";
import { CLAUDE } from "../../support/follow_ups.ts";
import { jsonLines, Machine, ROOT } from "../../support/machine.ts";
import { hailProcesses, send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

/** Claude Code does some work, and then ends as it was recorded to at a limit, which resets at the time in `reset`. */
const LIMITED = `if [ -e "$HOME/reset" ]; then
  touch "$HOME/$id.turns"
  echo '{"type":"assistant","message":{"content":[{"type":"text","text":"Step one is done."}]}}'
  tail -n +3 ${ROOT}/tests/fixtures/claude/usage_limit.stdout |
    sed "s/1798218000/$(cat "$HOME/reset")/g; s/b2fae2a7-[0-9a-f-]*/$id/g"
  exit 1
fi`;

const statusOf = async (machine: Machine, id: string) =>
  jsonLines((await machine.hail(["status", id, "--json"])).stdout)[0];

Deno.test("a task waits for a limit's reset with no worker and no place, and carries on in its conversation", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const agents = { fake: [fakeClaude({ before: LIMITED }), CLAUDE], other: "echo Free" };
  machine.agents(agents, { tasks: { max_running: 1 } });
  const reset = Math.round(clock.now()) + 30;
  machine.write("reset", String(reset));
  const { id } = await send(machine, "fake", "Port the tests", "--wait-for-limit");
  const waiting = machine.start(["wait", id]);
  assert.equal(await machine.ok(["wait", (await send(machine, "other", "x")).id]), "Free");
  const { status, waits_for } = await statusOf(machine, id);
  const time = zonedTime(reset + 10).slice(14, 19);
  assert.equal(status, "submitted");
  assert.match(waits_for, RegExp(`^fake's usage limit, until \\S+ \\d\\d:${time}$`));
  await until("only the keeper is left", () => hailProcesses(machine).length === 1);

  Deno.removeSync(machine.path("reset"));
  clock.advance(25);
  const { code, stdout } = await fastForward(clock, waiting.done);
  assert.deepEqual([code, stdout], [0, "Reply 2\n"]);
  assert.equal(new Set(machine.lines("sessions")).size, 1);
  assert.match(machine.read("prompt"), /---\nYour work on the last request was interrupted by a usage limit/);
});

Deno.test("a task that waits for a limit can be cancelled and retried, and ends at a reset that is too far off", async () => {
  await using machine = new Machine();
  machine.fake(fakeClaude({ before: LIMITED }), CLAUDE);
  await machine.fails(2, ["send", "fake", "x", "--mode=execute", "--wait-for-limit"], /for one run/);
  machine.write("reset", String(Math.round(Date.now() / 1000) + 3600));
  const { id } = await send(machine, "fake", "x", "--wait-for-limit", "--mode=execute", "--yolo");
  await until("it waits", async () => /usage limit/.test((await statusOf(machine, id)).waits_for));
  assert.match(await machine.ok(["cancel", id]), /: cancelled /);

  const other = await send(machine, "fake", "y", "--wait-for-limit");
  await until("it waits", async () => /usage limit/.test((await statusOf(machine, other.id)).waits_for));
  await machine.ok(["cancel", other.id]);
  machine.write("reset", String(Math.round(Date.now() / 1000) + 30 * 86_400));
  const [retry] = await machine.json(["retry", other.id]);
  assert.match((await machine.hail(["wait", retry.id])).stderr, /failed, limited/);
  assert.match(machine.read("prompt"), /---\nYour work on the last request was interrupted by a usage limit/);
});
