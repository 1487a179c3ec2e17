import assert from "node:assert/strict";
import { usualRecapStart } from "../../../src/calls/recap/recap.ts";
import { fakeClaude } from "../../support/fake_claude.ts";
import { feedAgent } from "../../support/feeds.ts";
import { runInProcess } from "../../support/in_process.ts";
import { ageHistory } from "../../support/journal_rows.ts";
import { gate, Machine } from "../../support/machine.ts";
import { makeGitProject } from "../../support/mission_project.ts";
import { until, untilGone } from "../../support/waiting.ts";
import stringWidth from "string-width";

const DAY = 86_400;

async function recap(machine: Machine, args: string[] = [], env = {}) {
  const { code, stdout, stderr } = await runInProcess(machine, ["recap", ...args], { env });
  assert.equal(code, 0, stderr);
  return stdout;
}

function assertOneScreen(text: string) {
  const lines = text.trimEnd().split("\n");
  assert.ok(lines.length <= 23, text);
  assert.deepEqual(lines.filter((line) => stringWidth(line) > 80), []);
}

Deno.test("a recap has what waits, ended and runs, with files, reports, cost and next commands, on one screen", async () => {
  await using machine = new Machine();
  assert.match(await recap(machine), /^Since .*\nNo task has ended/);
  const report = { id: "night run", preview: "Disk \x1b[31mfull", created: "2026-11-02T03:00:00Z" };
  machine.agents({
    good: [fakeClaude({ before: "echo new >added.txt" }), { preset: "claude" }],
    bad: "echo Broken >&2; exit 1",
    slow: `echo $$ >"$HOME/slow.pid"; ${gate()}`,
    bot: ["true", { feed_command: feedAgent(machine, "bot", { inbox: [report] }).feed_command }],
  });
  await makeGitProject(machine);
  const send = async (agent: string, text: string, cwd?: string) =>
    (await machine.json(["send", agent, text], { cwd }))[0].id;
  const [good, bad, slow] = await Promise.all([
    send("good", "Fix the parser", machine.path("project")),
    send("bad", `${"解析器を直す".repeat(12)}\x1b[2J`),
    send("slow", "Take your time"),
  ]);
  machine.start(["human", "ask", "-t", "Deploy?", "-c", "yes=Yes", "--transport", "local"]);
  await machine.pid("slow");
  const all = await until("all is there", async () => {
    const all = JSON.parse(await recap(machine, ["--json"]));
    return all.waiting.length + all.failed.length + all.finished.length === 3 && all;
  });
  assert.deepEqual([all.files, all.added, all.cost_usd, all.finished[0].id], [1, 1, 0.25, good]);

  const text = await recap(machine);
  assertOneScreen(text);
  for (
    const row of [
      /^Since .* · 1 file changed, \+1 -0 · \$0\.25/,
      new RegExp(`Waits for you \\(1\\)\n.*question: Deploy\\? +hail human answer ${all.waiting[0].id}\n`),
      new RegExp(`Did not finish \\(1\\)\n +bad +failed: 解析.*… +hail \\w+ ${bad}\n`),
      new RegExp(`Finished \\(1\\)\n +good +Fix the parser +1 file +\\$0\\.25 +hail status ${good}\n`),
      new RegExp(`Running \\(1\\)\n +slow +Take your time +hail tail ${slow}\n`),
      /New reports \(1\)\n +bot +Disk full +hail inbox read bot 'night run'\n/,
    ]
  ) assert.match(text, row);
  const withoutTime = (text: string) => text.slice(text.indexOf("\n"));
  assert.equal(withoutTime(await recap(machine)), withoutTime(text), "a second look changes nothing");
  for (const args of [[], ["--json"]]) {
    assert.doesNotMatch(await recap(machine, args, { HAIL_SELF: "good" }), /\$|cost/);
  }

  await runInProcess(machine, ["bad", "Delete it", "--mode", "request-approval"]);
  assert.match(await recap(machine), /approval: Execute on bad +hail approve a-[\da-f]{8}\n/);

  await machine.ok(["send", "bad", "--after", slow, "Follow up on all that it has found"]);
  assert.match(
    await recap(machine),
    /Queued \(1\)\n +bad +Follow up.*… · waits for task k-\w{8} to succeed\s+hail wait k-/,
  );

  // What is open stays, however old it is.
  ageHistory(machine, 4 * DAY);
  const later = JSON.parse(await recap(machine, ["--json"]));
  assert.deepEqual([later.finished, later.failed, later.files, later.running.length], [[], [], 0, 1]);
  assert.match(await recap(machine, ["--since", "5d"]), /Fix the parser/);

  machine.query(
    `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
     INSERT INTO tasks (id, kind, caller, agent, created, updated, has_ended, thread, message, status)
     SELECT printf('k-%08x', i), 'sent', 'user', 'good', unixepoch() - i, unixepoch() - i, 1, 't',
       'Job ' || i || ' ' || hex(zeroblob(200)), iif(i % 4, 'completed', 'failed') FROM n`,
  );
  const busy = await recap(machine, ["--since", "12h"]);
  assertOneScreen(busy);
  assert.match(busy, /Finished \(150\) · \d+ more: hail recap --all --since 12h\n +good +Job 1 /);
  assert.match(busy, /Deploy\?[^]*Did not finish \(50\)[^]*Take your time[^]*Disk full/);
  assert.equal((await recap(machine, ["--all"])).match(/Job \d+/g)!.length, 200);
});

Deno.test("a feed that hangs or fails is named, and holds up neither the recap nor the other feeds", async () => {
  await using machine = new Machine();
  machine.configure({
    agents: {
      bot: feedAgent(machine, "bot", { inbox: [{ id: "r1", preview: "All fine" }] }),
      stuck: { command: "true", feed_command: `echo $$ >"$HOME/stuck.pid"; ${gate()}` },
      broken: { command: "true", feed_command: "exit 3" },
    },
  });
  const run = machine.start(["recap"]);
  assert.doesNotMatch(await until("the journal's part is printed", () => run.soFar.stdout), /stuck/);
  const { code, stdout } = await run.done;
  assert.equal(code, 0);
  assertOneScreen(stdout);
  assert.match(
    stdout,
    /All fine[^]*Not reached \(2\)\n +stuck: .*within 3 s[^]*hail inbox stuck\n +broken: /,
  );
  await untilGone(await machine.pid("stuck"));
});

Deno.test("the usual period is a day, and reaches back to Friday after a weekend", () => {
  const at = (day: number) => new Date(2026, 5, day, 8).getTime() / 1000;
  // From Friday the 5th to Tuesday the 9th.
  assert.deepEqual([5, 6, 7, 8, 9].map((day) => usualRecapStart(at(day))), [4, 5, 5, 5, 8].map(at));
});
