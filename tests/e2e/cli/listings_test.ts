// What `threads`, `tasks` and `status` tell, and the starts of ids.

import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { insertApproval, rewriteCalls } from "../../support/journal_rows.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { needs } from "../../support/programs.ts";
import { idOf } from "../../support/questions.ts";
import { openTerminal } from "../../support/screen.ts";
import { until } from "../../support/waiting.ts";

const TITLE = "Review the retry loop of the daemon for races, and say which of them matter";

async function sendReview(machine: Machine, message = `\n${TITLE}\nThe second line`) {
  machine.fake(fakeClaude(), { preset: "claude" });
  const [{ id, thread }] = await machine.json(["send", "fake", message]);
  await machine.ok(["wait", id]);
  rewriteCalls(machine, { seconds: 185, folder: machine.path("src/shop") });
  return { id, thread };
}

Deno.test("threads, tasks and status give the title, agent, folder, duration and cost", async () => {
  await using machine = new Machine();
  const { id } = await sendReview(machine);
  for (const args of [["threads"], ["tasks"], ["status", id]]) {
    const [{ title, agent, folder, seconds, cost_usd }] = await machine.json(args);
    assert.deepEqual(
      [title, agent, folder, seconds, cost_usd],
      [TITLE, "fake", machine.path("src/shop"), 185, 0.25],
    );
    assert.match(await machine.ok(args), /Review the retry loop.*~\/src\/shop.*3m 05s.*\$0\.25/);
    const asAgent = { env: { HAIL_SELF: "fake" } };
    assert.equal((await machine.json(args, asAgent))[0].cost_usd, undefined);
    assert.doesNotMatch(await machine.ok(args, asAgent), /\$/);
  }
  rewriteCalls(machine, { host: "vps", folder: "/srv" });
  assert.match(await machine.ok(["threads"]), / fake +vps:\/srv /);
});

Deno.test("a duration counts calls that overlap once, and a wait in the queue not at all", async () => {
  await using machine = new Machine();
  machine.agents({ a: "echo A", b: "echo B", slow: `${gate()}; echo S` }, { tasks: { max_running: 1 } });
  await machine.ok(["council", "--agents", "a,b", "Well?"]);
  machine.query("UPDATE messages SET ts = 1000");
  rewriteCalls(machine, { seconds: 60 });
  const [{ seconds, agents }] = await machine.json(["threads"]);
  assert.deepEqual([seconds, agents.sort()], [60, ["a", "b"]]);

  for (const message of ["first", "second"]) await machine.ok(["send", "slow", message]);
  const [running, queued] = await until("the first task runs", async () => {
    const tasks = await machine.json(["tasks"]);
    return tasks[0].status === "working" && tasks;
  });
  assert.ok(running.seconds > 0 && running.seconds < 90);
  assert.deepEqual([queued.status, queued.seconds], ["submitted", undefined]);
});

Deno.test("a listing fits a terminal of 80 or 120 columns", needs("tmux"), async () => {
  await using machine = new Machine();
  await sendReview(machine);
  await sendReview(machine, "検索".repeat(40));
  for (const [columns, lines] of [[80, 8], [120, 4]]) {
    const both = ["sh", "-c", '"$0" threads; "$0" tasks', HAIL];
    const screen = await openTerminal(machine, both, "0", "", [columns, 20]);
    await screen.shows(/exit=0/);
    const rows = (await screen.tmux("capture-pane", "-p")).split("exit=")[0].trimEnd().split("\n");
    assert.equal(rows.length, lines, rows.join("\n"));
    assert.equal(rows.filter((row) => row.includes("Review the retry loop of the")).length, 2);
  }
});

Deno.test("the start of an id does for the whole, and a mistyped one gets the likely id", async () => {
  await using machine = new Machine();
  const { id, thread } = await sendReview(machine);
  for (const command of ["status", "wait", "tail", "cancel"]) await machine.ok([command, id.slice(0, 4)]);
  assert.equal((await machine.json(["status", id.slice(2, 5)]))[0].id, id);
  for (const [command, ...rest] of [["thread"], ["note", "Hi"], ["stop"], ["resume"]]) {
    assert.ok((await machine.ok([command, thread.slice(0, 4), ...rest])).includes(thread));
  }
  await machine.fails(5, ["wait", `${id.slice(0, -1)}x`], new RegExp(`Did you mean "${id}"`));
  await machine.fails(5, ["stop", `${thread.slice(2, 7)}x`], new RegExp(`Did you mean "${thread}"`));

  for (const name of ["fix", "fix-login", "fix-logout"]) await machine.ok(["fake", "x", "--thread", name]);
  await machine.fails(2, ["stop", "fix-log"], /more than one thread: fix-login, fix-logout/);
  assert.match(await machine.ok(["stop", "fix"]), /Stopped thread fix\./);

  const mcp = startMcp(machine, {}, ["--tools", "ask,tasks"]);
  for (const tool of ["hail_status", "hail_wait", "hail_cancel"]) {
    assert.match((await mcp.call(tool, { task: id.slice(0, 6) })).text, new RegExp(`^task ${id}: completed`));
  }
  assert.match((await mcp.call("hail_thread", { thread: thread.slice(0, 6) })).text, /retry loop/);
  assert.match((await mcp.call("hail_wait", { task: "k-" })).text, /there is no task "k-"\. See/);
});

Deno.test("an approval takes only a start that is long, and that no other has ever had", async () => {
  await using machine = new Machine();
  await machine.ok(["threads"]);
  for (const [id, status] of [["a-12345678", "awaiting"], ["a-1234ffff", "rejected"]]) {
    insertApproval(machine, id, status);
  }
  await machine.fails(5, ["approve", "a-1"], /no approval "a-1"/);
  await machine.fails(2, ["approve", "a-1234"], /more than one approval/);
  assert.match(await machine.ok(["reject", "12345"]), /^a-12345678 is rejected/);
});

Deno.test("a question is answered by the start of its id", async () => {
  await using machine = new Machine();
  machine.configure({ human: { transports: ["local"] } });
  const asking = machine.start(["human", "ask", "-t", "Which?"]);
  const id = await idOf(machine, "Which?");
  await machine.ok(["human", "answer", id.slice(0, 4), "--text", "That one"]);
  assert.match((await asking.done).stdout, /That one/);
});
