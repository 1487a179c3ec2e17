import assert from "node:assert/strict";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { secretMaker } from "../../support/secrets.ts";
import { hailProcesses, send, statuses } from "../../support/tasks.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const statusOf = async (machine: Machine, id: string) =>
  jsonLines((await machine.hail(["status", id, "--json"])).stdout)[0];
const makeSecret = secretMaker();
const ONE_AT_A_TIME = { tasks: { max_running: 1 } };
const SHOW = 'echo "$(tail -n 1) $HAIL_HOP ${PWD##*/} key=$ANTHROPIC_API_KEY stage=$STAGE" >>"$HOME/runs"';

async function sendWith(machine: Machine, env: Record<string, string>, ...args: string[]): Promise<string> {
  return (await machine.json(["send", ...args], { env, cwd: machine.path("tools") }))[0].id;
}

Deno.test("queued tasks share one process, run as their senders would have, and leave no process", async () => {
  await using machine = new Machine();
  machine.agents({ first: gate(), show: `${SHOW}; echo OK` }, ONE_AT_A_TIME);
  const keys = [makeSecret("~a32"), makeSecret("~a32")];
  await send(machine, "first", "x");
  const [a] = await Promise.all([
    sendWith(machine, { ANTHROPIC_API_KEY: keys[0], STAGE: "one" }, "show", "a"),
    sendWith(machine, { ANTHROPIC_API_KEY: keys[1] }, "show", "b"),
  ]);
  const last = (await send(machine, "show", "c")).id;
  await until("only a worker and the keeper are left", () => hailProcesses(machine).length === 2);
  assert.match(await machine.ok(["status", a]), /\nwaits for a free place$/);
  // The agent's settings are those that it was sent with.
  machine.configure(machine.read(machine.configPath).replace("[agents.show]", '$&\ncwd = "/"'));

  machine.write("go", "");
  await machine.ok(["wait", last]);
  assert.deepEqual(machine.lines("runs").sort(), [
    `a 1 tools key=${keys[0]} stage=one`,
    `b 1 tools key=${keys[1]} stage=`,
    `c 1 ${machine.home.split("/").at(-1)} key= stage=`,
  ]);
  await until("no process is left", () => hailProcesses(machine).length === 0);
});

Deno.test("after a reboot the queue goes on, and a task runs with its own key or says that it lacks it", async () => {
  await using machine = new Machine();
  machine.agents({ first: gate(), show: `${SHOW}; echo OK` }, ONE_AT_A_TIME);
  const [mine, other, asName, plain] = ["~a32", "~a32", "ghp_~a36", "~a12"].map((shape) => makeSecret(shape));
  const env = { ANTHROPIC_API_KEY: mine, STAGE: plain, [asName]: "1" };
  await send(machine, "first", "x");
  const keyed = await sendWith(machine, env, "show", "keyed");
  const rotated = await sendWith(machine, { ANTHROPIC_API_KEY: makeSecret("~a32") }, "show", "rotated");
  const withdrawn = await sendWith(machine, {}, "show", "withdrawn");
  const keyless = await sendWith(machine, { STAGE: "test" }, "show", "keyless");
  const processes = hailProcesses(machine);
  for (const name of ["SIGSTOP", "SIGKILL"] as const) processes.forEach((pid) => signal(pid, name));
  await untilGone(...processes);
  const found = await machine.spawn("grep", ["-rlF", "-e", mine, "-e", asName, "-e", plain, ".hail"]).done;
  assert.deepEqual([found.code, found.stdout], [1, ""]);

  assert.match(await machine.ok(["cancel", withdrawn]), /: cancelled /);
  assert.match((await statusOf(machine, keyless)).waits_for, /^the queue to go on/);
  await machine.fails(75, ["wait", keyless, "--timeout", "0.1"], /still submitted/, {
    env: { HAIL_SELF: "a" },
  });
  assert.deepEqual(await statuses(machine), ["failed", "submitted", "submitted", "cancelled", "submitted"]);

  const elsewhere = { env: { ANTHROPIC_API_KEY: other, STAGE: "production" } };
  const waits = await Promise.all([1, 2, 3].map(() => machine.hail(["wait", keyless], elsewhere)));
  for (const { stdout, stderr } of waits) {
    assert.equal(stdout, "OK\n");
    assert.match(stderr, /ran without its sender's STAGE\./);
  }
  assert.match(
    (await statusOf(machine, keyed)).waits_for,
    /^its sender's ANTHROPIC_API_KEY, .* "hail resume k-/,
  );
  assert.match(await machine.ok(["recap"]), /lacks a key/);
  await machine.ok(["daemon", "start"], { env });
  await until("the daemon has brought the key", () => machine.lines("runs").length === 2);
  await machine.fails(7, ["resume", rotated], /only the person/, { env: { HAIL_SELF: "a" } });
  await machine.ok(["resume", rotated], elsewhere);
  await machine.ok(["wait", rotated]);
  assert.deepEqual(machine.lines("runs"), [
    "keyless 1 tools key= stage=",
    `keyed 1 tools key=${mine} stage=${plain}`,
    `rotated 1 tools key=${other} stage=production`,
  ]);
});

Deno.test("--after gives a task the exact results of those before it, and ends it if one does not succeed", async () => {
  await using machine = new Machine();
  machine.agents({
    good: `${gate()}; echo token=hunter2`,
    bad: `${gate()}; exit 3`,
    next: 'cat >>"$HOME/prompts"; echo OK',
  });
  await machine.fails(5, ["send", "next", "x", "--after", "k-00000000"], /no task/);
  const [good, bad] = [(await send(machine, "good", "x")).id, (await send(machine, "bad", "x")).id];
  const follows = (await send(machine, "next", "follows", "--after", good.slice(2, 8))).id;
  const never = (await send(machine, "next", "never", "--after", good, "--after", bad)).id;
  const nor = (await send(machine, "next", "never", "--after", never)).id;
  assert.match(await machine.ok(["tasks"]), new RegExp(`waits for tasks ${good}, ${bad} to succeed`));

  machine.write("go", "");
  await machine.ok(["wait", follows]);
  await machine.fails(4, ["wait", never], new RegExp(`did not run, .* task ${bad}, which did not succeed`));
  await machine.fails(4, ["wait", nor], new RegExp(`task ${never}, which did not succeed`));
  assert.match(machine.read("prompts"), new RegExp(`result of task ${good} \\(good\\)[^]*token=hunter2`));
  assert.doesNotMatch(machine.read("prompts"), /never/);
});

Deno.test("--at starts a task when its time has come, and until then it takes no place", async () => {
  await using machine = new Machine();
  machine.fake('echo "$(tail -n 1) $(date +%s)" >>"$HOME/runs"; echo OK', {}, ONE_AT_A_TIME);
  await machine.fails(2, ["send", "fake", "x", "--at", "9"], /not a time to start at/);
  const later = (await send(machine, "fake", "later", "--at", "2h")).id;
  assert.match((await statusOf(machine, later)).waits_for, /^its time, \d{4}-/);
  const earliest = Math.floor(Date.now() / 1000) + 2;
  await machine.ok(["wait", (await send(machine, "fake", "soon", "--at", "2s")).id]);
  const [[name, time], ...others] = machine.lines("runs").map((line) => line.split(" "));
  assert.deepEqual([name, Number(time) >= earliest, others], ["soon", true, []]);
  await machine.ok(["cancel", later]);
  await until("no process is left", () => hailProcesses(machine).length === 0);
});

Deno.test("a killed keeper loses no task and repeats none, and a task from a sandbox waits in its own worker", async () => {
  await using machine = new Machine();
  machine.agents({ first: gate(), show: 'echo "$(tail -n 1)" >>"$HOME/runs"; echo OK' }, ONE_AT_A_TIME);
  const first = (await send(machine, "first", "x")).id;
  const confined = await sendWith(machine, { CODEX_SANDBOX: "seatbelt" }, "show", "confined");
  const workers = [first, confined].map((id) => machine.ownerOf(id));
  assert.deepEqual(hailProcesses(machine).sort(), workers.toSorted());
  const ids = [];
  for (const name of "abc") ids.push((await send(machine, "show", name)).id);
  const [keeper] = await until("one keeper is left", () => {
    const others = hailProcesses(machine).filter((pid) => !workers.includes(pid));
    return others.length === 1 && others;
  });
  signal(keeper, "SIGKILL");
  await untilGone(keeper);

  // Nobody looks at the tasks here: a worker that ends must start another keeper.
  machine.write("go", "");
  await until("all have run", () => machine.lines("runs").length >= 4 && hailProcesses(machine).length === 0);
  assert.deepEqual(machine.lines("runs"), ["confined", "a", "b", "c"]);
});
