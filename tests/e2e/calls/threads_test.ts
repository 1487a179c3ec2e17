import assert from "node:assert/strict";
import { gate, HAIL, jsonLines, Machine } from "../../support/machine.ts";
import { isAlive, until } from "../../support/waiting.ts";

Deno.test("the tree shows who asked whom, with durations, refusals and what is still running", async () => {
  await using machine = new Machine();
  machine.agents({
    a: `cat >/dev/null; ${HAIL} b first; ${HAIL} a self; ${HAIL} c last`,
    b: "exit 1",
    c: `echo $$ >"$HOME/c.pid"; ${gate()}; echo OK`,
  });
  const ask = machine.start(["a", "go", "--thread", "t1"]);
  await machine.pid("c");
  assert.equal(
    (await machine.ok(["thread", "t1", "--tree"])).replace(/[\d.]+s\b/g, "Ns"),
    [
      "user → a · action · running for Ns · go",
      "├─ a → b · advice · failed after Ns · first",
      "├─ a → a · refused: a cannot ask itself. Do not retry.",
      "└─ a → c · advice · running for Ns · last",
    ].join("\n"),
  );
  machine.write("go", "");
  await ask.done;
  assert.match(await machine.ok(["thread", "t1", "--tree"]), /^user → a · action · answered in /);
});

Deno.test("log --follow shows each new message once", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  await machine.ok(["fake", "wanted 1"]);
  const follower = machine.start(["log", "--follow", "--json", "--grep", "wanted"]);
  await until("the old message shows", () => follower.soFar.stdout);
  for (const message of ["other", "wanted 2", "wanted 3"]) await machine.ok(["fake", message]);
  await until("the last one shows", () => follower.soFar.stdout.includes("wanted 3"));
  follower.kill("SIGINT");
  assert.deepEqual(jsonLines((await follower.done).stdout).map(({ text }) => text), [
    "wanted 1",
    "wanted 2",
    "wanted 3",
  ]);
});

Deno.test("stop ends the thread's calls in flight, queued ones too, and refuses new ones until resume", async () => {
  await using machine = new Machine();
  const body = `echo partial; echo $$ >"$HOME/$(tail -n 1).pid"; ${gate()}`;
  machine.agents({ fake: body, second: body }, { tasks: { max_running: 1 } });
  const [asked, other] = [
    machine.start(["fake", "asked", "--thread", "t1"]),
    machine.start(["fake", "other"]),
  ];
  for (const name of ["sent", "queued"]) await machine.ok(["send", "second", name, "--thread", "t1"]);
  const agents = await Promise.all(["asked", "sent", "other"].map((name) => machine.pid(name)));
  assert.match(await machine.ok(["stop", "t1"]), /ended 3 calls/);
  assert.deepEqual([agents.map(isAlive), machine.has("queued.pid")], [[false, false, true], false]);
  assert.equal((await asked.done).code, 7);
  await machine.fails(7, ["fake", "x", "--thread", "t1"], /thread t1 was stopped/);
  assert.match(await machine.ok(["threads"]), /^t1 .*STOPPED/);
  await machine.fails(5, ["stop", "t1-typo"], /no thread/);
  machine.write("go", "");
  await machine.ok(["resume", "t1"]);
  await machine.ok(["fake", "again", "--thread", "t1"]);
  assert.equal((await other.done).code, 0);
});

Deno.test("prune deletes what is old and finished, and leaves a running task whole", async () => {
  await using machine = new Machine();
  machine.agents({ quick: "echo OK", slow: `${gate()}; echo late` });
  const [[done], [running]] = [
    await machine.json(["send", "quick", "x", "--ref", "r"]),
    await machine.json(["send", "slow", "x"]),
  ];
  await machine.ok(["wait", done.id]);
  for (const change of ["messages SET ts", "threads SET created", "tasks SET updated"]) {
    machine.query(`UPDATE ${change} = 1`);
  }
  await machine.ok(["quick", "recent"]);
  assert.equal(await machine.ok(["prune", "--days", "30"]), "Deleted 2 messages older than 30 days.");
  const sizes = ["threads", "tasks", "tasks WHERE ref IS NOT NULL", "calls"].map((table) =>
    machine.query(`SELECT 1 FROM ${table}`).length
  );
  assert.deepEqual(sizes, [2, 1, 0, 2]);
  machine.write("go", "");
  assert.equal(await machine.ok(["wait", running.id]), "late");
  await machine.fails(2, ["prune"], /--days is missing/);
  await machine.fails(2, ["prune", "--days", "-1"], /whole number from 0/);
});
