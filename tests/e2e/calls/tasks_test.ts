import assert from "node:assert/strict";
import { agePayloads, untilPartialReplySaved } from "../../support/journal_rows.ts";
import { gate, HAIL, jsonLines, Machine } from "../../support/machine.ts";
import { send, statuses } from "../../support/tasks.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const GATED =
  `echo x >>"$HOME/runs"; echo 'first half'; echo $$ >"$HOME/agent.pid"; ${gate()}; echo 'second half'`;
const statusOf = async (machine: Machine, id: string) =>
  jsonLines((await machine.hail(["status", id, "--json"])).stdout)[0];
Deno.test("send returns an id while the agent works, and status, tail and wait follow it", async () => {
  await using machine = new Machine();
  machine.fake(GATED);
  const [, id] = /^(k-[0-9a-f]{8}) \(thread t1\)$/.exec(
    await machine.ok(["send", "fake", "x", "--thread", "t1"]),
  )!;
  await machine.pid("agent");
  assert.match(
    await machine.ok(["status", id]),
    new RegExp(
      `^task ${id}: working \\(agent fake, thread t1, \\d+s ago\\)\\n"x" · .*\\nnow: (writing|working) · silent for .*$`,
    ),
  );
  await machine.fails(75, ["wait", id, "--timeout", "0.1"], /still working, and goes on/);
  const [tail, wait] = [machine.start(["tail", id]), machine.start(["wait", id, "--timeout", "999999h"])];
  await until("tail shows the first half", () => tail.soFar.stdout === "first half");
  machine.write("go", "");
  for (const { done } of [tail, wait]) {
    assert.deepEqual(await done, { code: 0, stdout: "first half\nsecond half\n", stderr: "" });
  }
  assert.deepEqual(Object.keys(await statusOf(machine, id)), [
    "id",
    "status",
    "outcome",
    "agent",
    "thread",
    "created",
    "updated",
    "result",
    "title",
    "folder",
    "seconds",
  ]);
  assert.match(await machine.ok(["tasks"]), new RegExp(`^${id} .* completed +fake .* t1$`));
  await machine.fails(5, ["status", "k-00000000"], /no task/);
});

Deno.test("send validates, and passes every guard, before it returns an id", async () => {
  await using machine = new Machine();
  machine.fake("echo OK", { max_calls_per_day: 1 });
  await machine.fails(5, ["send", "ghost", "x"], /no agent "ghost"/);
  await machine.fails(2, ["send", "fake"], /hail takes 4194304/, { stdin: "x".repeat(5e6) });
  await machine.fails(2, ["send", "fake", "x", "--ref", "abc\n"], /not a ref/);
  await machine.fails(7, ["send", "fake", "x", "--mode", "action"], /policy.act/, {
    env: { HAIL_SELF: "a" },
  });
  const { id } = await send(machine, "fake", "x");
  await machine.fails(75, ["send", "fake", "x"], /max_calls_per_day/);
  assert.equal(await machine.ok(["wait", id]), "OK");
  assert.deepEqual(await statuses(machine), ["completed"]);
});

Deno.test("a failed task exits 4 with the reason, and keeps what the agent said", async () => {
  await using machine = new Machine();
  machine.fake("echo 'it broke'; exit 3");
  const { id } = await send(machine, "fake", "x");
  const { code, stdout, stderr } = await machine.hail(["wait", id]);
  assert.deepEqual([code, stdout], [4, "it broke\n"]);
  assert.match(stderr, /failed: fake ended with exit code 3/);
  assert.match((await machine.hail(["status", id])).stdout, /: failed .*\n.*\nit broke\nerror: fake ended/);
});

Deno.test("twenty parallel sends with one ref start one task, with hail-agent's digest", async () => {
  await using machine = new Machine();
  machine.agents({ claude: GATED });
  const sent = await Promise.all(
    Array.from({ length: 20 }, () => send(machine, "claude", " job ", "--ref", "same")),
  );
  assert.deepEqual([new Set(sent.map(({ id }) => id)).size, sent.filter(({ reused }) => !reused).length], [
    1,
    1,
  ]);
  assert.equal(
    machine.query("SELECT digest FROM tasks WHERE ref IS NOT NULL")[0].digest,
    "038d761856be3ba780e2e2b579d279717b65ce56171f5ac394f0efee86e6735d",
  );
  assert.ok(
    !(await machine.fails(2, ["send", "claude", "other", "--ref", "same"], /another request/)).includes(
      sent[0].id,
    ),
  );
  await machine.ok(["_task", sent[0].id]);
  machine.write("go", "");
  await machine.ok(["wait", sent[0].id]);
  await machine.ok(["_task", sent[0].id]);
  assert.equal((await send(machine, "claude", "job", "--ref", "same")).status, "completed");
  assert.deepEqual([machine.lines("runs").length, machine.kinds()], [1, ["ask", "reply"]]);
});

Deno.test("a dead worker's task is interrupted at the next look and leaves no agent, and its ref may try again", async () => {
  await using machine = new Machine();
  machine.fake(GATED);
  const { id } = await send(machine, "fake", "x", "--ref", "r");
  const [agent, worker] = [await machine.pid("agent"), machine.ownerOf(id)];
  await untilPartialReplySaved(machine);
  signal(worker, "SIGKILL");
  await untilGone(worker);
  // A living process that has been given the dead worker's id must not pass for it.
  const owner = String(machine.query("SELECT holder FROM calls")[0].holder);
  const reused = owner.replace(/^\d+/, String(Deno.pid));
  Deno.renameSync(machine.path(`.hail/running/${owner}`), machine.path(`.hail/running/${reused}`));
  machine.query("UPDATE calls SET holder = ?", reused);

  const { status, outcome, result, error } = await statusOf(machine, id);
  assert.deepEqual([status, outcome, result], ["failed", "interrupted", "first half"]);
  assert.match(error, /worker died/);
  await untilGone(agent);
  const again = await send(machine, "fake", "x", "--ref", "r");
  assert.deepEqual([again.reused, again.id === id], [false, false]);
});

Deno.test("a task whose worker is ended by a shutdown is interrupted, and not cancelled", async () => {
  await using machine = new Machine();
  machine.fake(GATED);
  const { id } = await send(machine, "fake", "x");
  await untilPartialReplySaved(machine);
  signal(machine.ownerOf(id), "SIGTERM");
  const { code, stdout, stderr } = await machine.hail(["wait", id]);
  assert.deepEqual([code, stdout], [4, "first half\n"]);
  assert.match(stderr, /failed, interrupted: its worker was ended by SIGTERM/);
});

Deno.test("a task survives the end of the agent that sent it, and keeps its place in the chain", async () => {
  await using machine = new Machine();
  machine.agents({
    sender: `${HAIL} send slow x >"$HOME/sent"; echo $$ >"$HOME/sender.pid"; sleep 300`,
    slow: `echo $$ >"$HOME/agent.pid"; ${gate()}; echo "$HAIL_THREAD $HAIL_HOP $HAIL_MODE $PWD"`,
  });
  const outer = machine.start(["sender", "x", "--thread", "t1", "--cwd", "tools"]);
  await Promise.all([machine.pid("sender"), machine.pid("agent")]);
  signal(-outer.pid, "SIGTERM");
  await outer.done;
  machine.write("go", "");
  assert.equal(
    await machine.ok(["wait", machine.read("sent").split(" ")[0]]),
    `t1 2 advice ${machine.path("tools")}`,
  );
});

Deno.test("beyond max_running tasks queue in order, up to max_queued, and cancel ends either kind", async () => {
  await using machine = new Machine();
  const body = `name=$(tail -n 1); echo "$name" >>"$HOME/runs"; echo $$ >"$HOME/$name.pid"; echo started; ${
    gate("$name.go")
  }`;
  machine.fake(body, {}, { tasks: { max_running: 2, max_queued: 3 } });
  const ids: Record<string, string> = {};
  for (const name of "abcde") ids[name] = (await send(machine, "fake", name)).id;
  await machine.fails(75, ["send", "fake", "f"], /5 tasks are running or queued/);
  const [a] = await Promise.all([machine.pid("a"), machine.pid("b")]);
  assert.deepEqual(await statuses(machine), ["working", "working", "submitted", "submitted", "submitted"]);

  assert.match(await machine.ok(["cancel", ids.c]), /: cancelled /);
  assert.match(await machine.ok(["cancel", ids.a]), /: cancelled /);
  assert.ok(!isAlive(a));
  assert.equal((await statusOf(machine, ids.a)).result, "started");
  await machine.pid("d");
  // Nobody looks at the tasks here: the queue itself must notice that a slot is free.
  signal(machine.ownerOf(ids.b), "SIGKILL");
  await machine.pid("e");
  machine.write("d.go", "");
  await machine.ok(["wait", ids.d]);
  assert.match(await machine.ok(["cancel", ids.d]), /: completed /);
  assert.deepEqual(await statuses(machine), ["cancelled", "failed", "cancelled", "completed", "working"]);
  assert.deepEqual(machine.lines("runs").slice(2), ["d", "e"]);
});

Deno.test("a secret reaches the agent and its collector exactly, and is ten minutes later in no file", async () => {
  await using machine = new Machine();
  machine.fake("tail -n 1");
  const sender = { env: { HAIL_SELF: "a" } };
  const [{ id }] = await machine.json(["send", "fake", "token=hunter2"], sender);
  const { stdout, stderr } = await machine.hail(["wait", id], { env: { HAIL_SELF: "other" } });
  assert.equal(stdout, "token=[redacted]\n");
  assert.match(stderr, /This copy has its secrets masked/);
  assert.equal((await machine.json(["status", id], sender))[0].result, "token=hunter2");
  assert.equal(Deno.statSync(machine.path(`.hail/payloads/result-${id}`)).mode! & 0o777, 0o600);
  assert.equal(await machine.ok(["wait", id]), "token=hunter2");
  assert.equal(await machine.ok(["wait", id], sender), "token=hunter2");
  agePayloads(machine, id, 601);
  await machine.ok(["fake", "x"]);
  assert.equal((await machine.spawn("grep", ["-r", "hunter2", ".hail"]).done).code, 1);

  const uncollected = (await send(machine, "fake", "token=hunter2")).id;
  await machine.ok(["tail", uncollected]);
  assert.ok(machine.has(`.hail/payloads/result-${uncollected}`));
  agePayloads(machine, uncollected, 7 * 86_400 + 1);
  await machine.ok(["fake", "x"]);
  assert.ok(!machine.has(`.hail/payloads/result-${uncollected}`));
});

Deno.test("a task that waits for a task of its own does not block it in the queue", async () => {
  await using machine = new Machine();
  const outer = `${HAIL} wait $(${HAIL} send inner x | cut -d ' ' -f 1)`;
  machine.agents({ outer, inner: "echo OK" }, { tasks: { max_running: 1 } });
  assert.equal(await machine.ok(["wait", (await send(machine, "outer", "x")).id]), "OK");
});

Deno.test("a queued task does not vouch for a caller who claims its agent's name", async () => {
  await using machine = new Machine();
  machine.agents({ busy: GATED, a: "echo OK" }, {
    tasks: { max_running: 1 },
    policy: { act: { a: ["busy"] } },
  });
  await send(machine, "busy", "x");
  await send(machine, "a", "x", "--thread", "t1");
  await machine.fails(
    7,
    ["busy", "x", "--from", "a", "--thread", "t1", "--mode", "action"],
    /not a verified caller/,
  );
});
