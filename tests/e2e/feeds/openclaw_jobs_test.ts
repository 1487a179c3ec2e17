import assert from "node:assert/strict";
import { previews } from "../../support/feeds.ts";
import { fixture, Machine } from "../../support/machine.ts";

const RUNS = JSON.parse(fixture("openclaw/cron_runs.stdout"));
const [RUN] = RUNS.entries;
const BUILT_IN = JSON.parse(fixture("openclaw/cron_list.stdout")).jobs[1].id;

/** Plays what OpenClaw printed, and fails on any other command. */
function withOpenClaw(...pages: object[][]) {
  const machine = new Machine();
  machine.write("list", `[plugins] up {x}\n${fixture("openclaw/cron_list.stdout")}`);
  for (const [i, entries] of pages.entries()) {
    const hasMore = i + 1 < pages.length;
    machine.write(
      `page${i}`,
      JSON.stringify({ ...RUNS, entries, hasMore, nextOffset: hasMore ? i + 1 : null }, null, 2),
    );
  }
  machine.fake(
    `case $* in
  "cron list --all --agent main --json "*) cat "$HOME/list" ;;
  'gateway call cron.runs --params {"scope":"all","agentId":"main",'*) offset=\${5##*:}; cat "$HOME/page\${offset%?}" ;;
  *) exit 2 ;;
esac`,
    { preset: "openclaw" },
  );
  return machine;
}

Deno.test("OpenClaw's jobs are listed, and its built-in ones only with --all", async () => {
  await using machine = withOpenClaw();
  assert.deepEqual(await machine.json(["jobs"]), [{
    id: RUN.jobId,
    name: "nightly",
    state: "scheduled",
    enabled: true,
    schedule: "0 3 * * * Europe/Paris",
    next_run: "2026-12-26T02:00:00Z",
    agent: "fake",
  }]);
  assert.deepEqual((await machine.json(["jobs", "--all"])).map(({ id }) => id), [RUN.jobId, BUILT_IN]);
});

Deno.test("OpenClaw's runs are reports across pages, but for silent, skipped and built-in ones", async () => {
  const quiet = [{ summary: "NO_REPLY" }, { summary: "HEARTBEAT_OK" }, { status: "skipped" }, {
    jobId: BUILT_IN,
  }];
  await using machine = withOpenClaw(
    [RUN, ...quiet.map((fields, i) => ({ ...RUN, ts: RUN.ts - 1 - i, ...fields }))],
    [{ jobId: "gone", ts: 1798000000000, status: "error", error: "timed out" }],
  );
  const id = `${RUN.jobId}/${RUN.ts}`;
  assert.deepEqual(await previews(machine), { [id]: "Mock reply OK", "gone/1798000000000": "timed out" });
  assert.match(await machine.ok(["inbox", "read", "fake", "gone/1798000000000"]), /---\ntimed out$/);
  assert.deepEqual(await previews(machine), { [id]: "Mock reply OK" });
  await machine.fails(1, ["inbox", "read", "fake", "gone/1"], /has no report/);
});

Deno.test("a gateway that is down, or a missing OpenClaw, is named as the cause", async () => {
  await using machine = new Machine();
  machine.write("down", fixture("openclaw/gateway_down.stdout"));
  machine.fake('cat "$HOME/down"; exit 1', { preset: "openclaw" });
  await machine.fails(1, ["jobs"], /fake: .*Gateway not reachable.*openclaw gateway status/);
  machine.configure({ agents: { claw: { preset: "openclaw", bin: "~/nowhere/openclaw" } } });
  await machine.fails(1, ["inbox"], /claw: .*nowhere\/openclaw.*not/);
});
