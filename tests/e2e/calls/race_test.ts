import assert from "node:assert/strict";
import { InProcessMachine } from "../../support/in_process.ts";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { inProject, makeGitProject } from "../../support/mission_project.ts";
import { until } from "../../support/waiting.ts";

const writes = (text: string) => `cat >/dev/null; echo ${text} >>README; echo Did it`;

Deno.test("a race starts all of its agents or none", async () => {
  await using machine = new InProcessMachine();
  await makeGitProject(machine);
  const far = [writes("far"), { host: "box" }] as [string, Record<string, unknown>];
  machine.agents({ a: writes("a"), capped: [writes("c"), { max_calls_per_day: 1 }], far });
  const at = { cwd: machine.path("project") };
  await machine.fails(5, ["send", "a,absent", "x"], /no agent "absent"/, at);
  await machine.fails(2, ["send", "a,far", "x"], /far has no project on box/, at);
  await machine.fails(2, ["send", "a,a", "--mode=advice", "x"], /hail council/, at);
  await machine.fails(2, ["a,a", "x"], /hail send a,a/, at);
  await machine.fails(75, ["send", "a,capped,capped", "x"], /max_calls_per_day/, at);
  assert.deepEqual(await machine.json(["tasks"]), []);
});

Deno.test("a race is waited for by one id, ends with a table, and its winner is applied without the check's files", async () => {
  await using machine = new Machine();
  await makeGitProject(machine);
  machine.agents({ good: writes("right"), bad: writes("wrong"), slow: `${gate()}; echo Late` });
  const at = { cwd: machine.path("project") };
  const race = [
    "send",
    "bad,good,slow",
    "--ref=r1",
    "--check=touch report; echo x >>docs/guide; grep right README",
    "x",
  ];
  const [{ id, tasks: [bad, good, slow] }] = await machine.json(race, at);
  assert.equal(new Set([bad.thread, good.thread, slow.thread]).size, 3);
  await machine.hail(["wait", bad.id, good.id]);
  assert.match(await machine.ok(["status", id]), /slow +working/);
  assert.match(await machine.ok(["recap"]), new RegExp(id));
  await machine.fails(2, ["apply", id.slice(0, 6)], /has not ended[^]*apply k-\w+ +# good, won/, at);
  await machine.fails(2, ["wait"], /must name the task/, { env: { HAIL_SELF: "good" } });
  await machine.fails(2, ["retry", id], /is a race.*hail status r-/, at);
  const unfinished = await machine.hail(["wait", "--timeout=0.1"]);
  assert.equal(unfinished.code, 75);
  assert.doesNotMatch(unfinished.stdout, /^== /m, "the replies that were collected are not printed again");
  assert.ok(unfinished.stderr.includes(`hail wait ${id}\n`), unfinished.stderr);
  await machine.ok(["cancel", id]);

  const table = (await machine.ok(["wait", id.slice(0, 6)])).split("\n").slice(-6).map((line) =>
    line.replace(/ +/g, " ")
  );
  assert.equal(table[0], "task agent outcome check files lines time cost");
  assert.match(table[1], new RegExp(`^${bad.id} bad check failed failed \\(1\\) 1 \\+1 -0 \\d`));
  assert.match(table[2], new RegExp(`^${good.id} good answered passed 1 \\+1 -0 \\d`));
  assert.match(table[3], new RegExp(`^${slow.id} slow cancelled - `));
  assert.ok(table[5].includes(`hail diff ${good.id}, then hail apply ${good.id}`));
  assert.match(await machine.ok(["diff", id]), /^\+right$/m);
  await machine.fails(
    2,
    ["discard", id],
    new RegExp(`discard ${bad.id} +# bad, check failed\n.*discard ${good.id}`),
  );
  await machine.ok(["apply", id], at);
  // The loser's work is all that is left now, and a repeat must not bring it.
  assert.match((await machine.hail(["apply", id], at)).stderr, /nothing to apply/);
  assert.equal(await inProject(machine, "git status --short; cat README"), " M README\nREADME\nright\n");
  assert.match(await machine.ok(["discard", id]), /Discarded bad's/);
  assert.equal(await machine.ok(["discard", id]), "");

  const lost = (await machine.ok(["send", "bad,bad,bad,bad,bad", "--check=false", "x"], at)).split(" ")[0];
  const { code, stdout } = await machine.hail(["wait", lost, "--json"]);
  assert.deepEqual([code, ...jsonLines(stdout).map(({ race }) => race)], [4, ...Array(5).fill(lost)]);
  await machine.fails(2, ["apply", lost], /no single winner/, at);
  const ids = jsonLines(stdout).map(({ id }) => id);
  const [{ waiting, failed }] = await machine.json(["recap"]);
  assert.deepEqual(waiting.map(({ outcome }) => outcome), ids.map(() => "check failed"));
  assert.deepEqual(failed.filter(({ id }) => ids.includes(id)), []);
  await machine.fails(2, ["discard", lost], RegExp(`hail discard ${ids.join(" ")} `));
  await machine.fails(5, ["discard", ids[0], "k-none"], /no task/);
  assert.deepEqual(
    (await machine.json(["discard", ids[0], ids[1]])).map(({ task }) => task),
    ids.slice(0, 2),
  );
  await machine.ok(["apply", ids[2]], at);
  assert.deepEqual((await machine.json(["discard", lost])).map(({ task }) => task), ids.slice(3));
});

Deno.test("wait with no task collects each of the person's once, whether or not it has ended, and no agent's", async () => {
  await using machine = new Machine();
  machine.agents({
    slow: `${gate()}; echo Late`,
    quick: "cat >/dev/null; echo Early",
    bad: "cat >/dev/null; echo Broke; exit 1",
  });
  const untilEnded = (count: number) =>
    until(
      "the tasks have ended",
      () => machine.query("SELECT 1 FROM tasks WHERE has_ended").length === count,
    );
  const [collected] = await machine.json(["send", "quick", "x"]);
  await machine.ok(["wait", collected.id]);
  assert.deepEqual(machine.query("SELECT 1 FROM thread_activity WHERE unread"), []);
  await machine.ok(["cancel", (await machine.json(["send", "slow", "x"]))[0].id]);
  await machine.ok(["send", "quick", "x"], { env: { HAIL_SELF: "slow" } });
  const [ended] = await machine.json(["send", "quick", "x"]);
  await untilEnded(4);
  assert.equal(await machine.ok(["wait"]), `== ${ended.id} · quick\nEarly`);
  assert.match((await machine.hail(["wait"])).stderr, /no task to wait for or collect/);

  const [failed] = await machine.json(["send", "bad", "x"]);
  await untilEnded(5);
  await machine.ok(["retry", failed.id]);
  await untilEnded(6);
  const { code, stdout } = await machine.hail(["wait", "--json"]);
  const [retry] = (await machine.hail(["status", failed.id, "--json"])).stdout.match(
    /(?<="retried_as": ?")[^"]+/,
  );
  assert.deepEqual([code, ...jsonLines(stdout).map(({ id }) => id)], [4, retry]);

  // The later of two is collected first, which must not make the other count as read.
  const [one] = await machine.json(["send", "quick", "--thread=both", "x"]);
  const [two] = await machine.json(["send", "quick", "--thread=both", "x"]);
  await machine.ok(["wait", two.id]);
  assert.equal(await machine.ok(["wait"]), `== ${one.id} · quick\nEarly`);
  assert.deepEqual(machine.query("SELECT 1 FROM thread_activity WHERE unread AND thread = 'both'"), []);

  const [own] = await machine.json(["send", "slow", "x"]);
  await machine.ok(["send", "slow", "x"], { env: { HAIL_SELF: "quick" } });
  await machine.fails(75, ["wait", "--timeout=0.1"], new RegExp(`hail wait ${own.id}$`, "m"));
});

Deno.test("a task that follows one with a worktree is given its patch", async () => {
  await using machine = new Machine();
  await makeGitProject(machine);
  machine.agents({ author: writes("fresh"), reviewer: 'cat >"$HOME/prompt"; echo Fine' });
  const at = { cwd: machine.path("project") };
  const [first] = await machine.json(["send", "author", "--worktree", "x"], at);
  const [second] = await machine.json(["send", "reviewer", "--after", first.id, "Review that"], at);
  await machine.ok(["wait", second.id]);
  assert.match(machine.read("prompt"), /Did it[^]*in the git worktree \/.*not applied[^]*\n\+fresh\n/);
});
