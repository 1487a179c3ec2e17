import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { CLAUDE } from "../../support/follow_ups.ts";
import { gate, Machine } from "../../support/machine.ts";
import { untilPartialReplySaved } from "../../support/journal_rows.ts";
import { makeGitProject } from "../../support/mission_project.ts";
import { killEverything } from "../../support/overnight.ts";
import { filesHolding } from "../../support/questions.ts";
import { secretMaker } from "../../support/secrets.ts";
import { send } from "../../support/tasks.ts";
import { signal, untilGone } from "../../support/waiting.ts";

const makeSecret = secretMaker();
const FAILS_FIRST =
  'cat >"$HOME/prompt"; echo "$PWD $HAIL_MODE" >>"$HOME/runs"; echo Half; [ -e "$HOME/go" ]';

async function failedTask(machine: Machine, args: string[], options = {}) {
  const [{ id }] = await machine.json(["send", ...args], options);
  assert.equal((await machine.hail(["wait", id])).code, 4);
  return id;
}

const retry = async (machine: Machine, args: string[], options = {}) =>
  (await machine.json(["retry", ...args], options))[0];

/** The task that has tried `id` again. */
const retryOf = async (machine: Machine, id: string) =>
  JSON.parse((await machine.hail(["status", id, "--json"])).stdout).retried_as;

Deno.test("after a reboot, one retry brings back the chain that was to follow, but for what was cancelled", async () => {
  await using machine = new Machine();
  machine.agents({
    first: `echo $$ >"$HOME/agent.pid"; ${gate()}; echo one`,
    next: 'echo "$HAIL_THREAD" >>"$HOME/runs"; echo more',
  });
  const follow = async (thread: string, after: string) =>
    (await send(machine, "next", "x", `--thread=${thread}`, "--after", after)).id;
  const { id: first } = await send(machine, "first", "x");
  const second = await follow("second", first);
  const third = await follow("third", second);
  await machine.ok(["cancel", await follow("unwanted", first)]);
  await machine.pid("agent");
  await killEverything(machine);
  machine.write("go", "");
  await machine.fails(2, ["retry", second], RegExp(`To try both again: hail retry ${first}`));
  const { stderr } = await machine.hail(["retry", first]);
  assert.deepEqual(stderr.match(/k-\w+(?=, which was to follow, is queued again)/g), [second, third]);
  await machine.ok(["wait", await retryOf(machine, third)]);
  assert.deepEqual(machine.lines("runs"), ["second", "third"]);
});

Deno.test("an interrupted task carries on in its conversation, once however many retry it", async () => {
  await using machine = new Machine();
  const working = '{"type":"assistant","message":{"content":[{"type":"text","text":"Step one is done."}]}}';
  const before = `echo "$*" >"$HOME/words"; touch "$HOME/$id.turns"; echo '${working}'; ${gate()}`;
  machine.fake(fakeClaude({ before }), CLAUDE);
  const context = machine.write("notes.txt", "The old schema");
  const flags = ["--context", context, "-m", "opus", "--ref=r"];
  const { id, thread } = await send(machine, "fake", "Migrate the tables", ...flags);
  await untilPartialReplySaved(machine);
  await machine.fails(2, ["retry", id], /is still working/);
  const worker = machine.ownerOf(id);
  signal(worker, "SIGKILL");
  await untilGone(worker);
  assert.match(
    (await machine.hail(["status", id])).stdout,
    RegExp(`failed, interrupted[^]*hail retry ${id}`),
  );

  machine.write("go", "");
  const tries = await Promise.all([1, 2, 3].map(() => machine.hail(["retry", id, "--permissions=edit"])));
  assert.deepEqual(tries.map(({ code }) => code).sort(), [0, 7, 7]);
  const [next, , inThread] = tries.find(({ code }) => code === 0)!.stdout.split(/[ )]/);
  for (const { code, stderr } of tries) if (code) assert.match(stderr, RegExp(`already retried as ${next}`));
  assert.deepEqual([await machine.ok(["wait", next]), inThread], ["Reply 2", thread]);
  assert.equal(new Set(machine.lines("sessions")).size, 1);
  assert.match(machine.read("prompt"), /---\nYour work on the last request was interrupted\./);
  assert.doesNotMatch(machine.read("prompt"), /Migrate|old schema/);
  assert.match(machine.read("words"), /(?=.*--model opus)(?=.*acceptEdits)/);

  assert.equal(JSON.parse((await machine.hail(["status", id, "--json"])).stdout).retried_as, next);
  await machine.fails(2, ["retry", next], /has succeeded/);
  const again = await send(machine, "fake", "Migrate the tables", ...flags);
  assert.deepEqual([again.id, again.reused], [next, true]);
});

Deno.test("without a conversation the exact request is sent anew, in its folder and mode, and then erased", async () => {
  await using machine = new Machine();
  machine.agents({ a: FAILS_FIRST, b: FAILS_FIRST });
  const key = makeSecret("ghp_~a36");
  const text = "a line of a large diff\n".repeat(20_000);
  const [context, cwd] = [machine.write("shop/big.diff", text), machine.path("shop")];
  const args = ["a", `Use ${key}`, "--context", context, "--mode=plan", "--thread=t1"];
  const id = await failedTask(machine, args, { cwd });
  Deno.removeSync(context);
  await machine.hail(["a", "Something else", "--thread=t1", "--mode=action", "--cwd=/"]);

  machine.write("go", "");
  await machine.fails(5, ["retry", id, "--agent=c"], /"c"/);
  await machine.ok(["wait", (await retry(machine, [id, "--agent=b"])).id]);
  const prompt = machine.read("prompt");
  assert.match(prompt, /to: b .* mode: plan\n[^]*An earlier try at this request failed/);
  assert.deepEqual([prompt.includes(`---\nUse ${key}\n`), prompt.split(text).length], [true, 2]);
  assert.deepEqual(machine.lines("runs"), [`${cwd} advice`, "/ action", `${cwd} advice`]);
  assert.deepEqual(filesHolding(machine, key), []);
});

Deno.test("a retry has the thread's check, its project's profile, and follows the retry of the task before it", async () => {
  await using machine = new Machine();
  machine.fake(FAILS_FIRST);
  const cwd = machine.path("shop");
  machine.write("shop/.hail.toml", '[profiles.short]\ntimeout = "1m"');
  const first = await failedTask(machine, ["fake", "x", "--profile=short"], { cwd });
  await machine.hail(["fake", "x", "--thread=t1", "--check", 'echo ran >>"$HOME/checks"']);
  const second = await failedTask(machine, ["fake", "y", "--thread=t1", "--after", first]);
  machine.write("go", "");
  const { id } = await retry(machine, [first]);
  await machine.ok(["wait", await retryOf(machine, second)]);
  assert.match(machine.read("prompt"), RegExp(`---\ny\n+Context "the result of task ${id}`));
  assert.deepEqual(machine.lines("checks"), ["ran"]);
});

Deno.test("a task that fails its check names the retry, which tells the agent how it failed", async () => {
  await using machine = new Machine();
  machine.fake("grep -q 'of 3 failed' && touch fixed; echo Done");
  const id = await failedTask(machine, [
    "fake",
    "x",
    "--check",
    "test -e fixed || ! echo $((1+2)) | sed 's/.*/1 of & failed/'",
  ]);
  assert.match(
    (await machine.hail(["wait", id])).stderr,
    RegExp(`failed\\nTo have the agent fix that: hail retry ${id}\\n`),
  );
  await machine.ok(["wait", (await retry(machine, [id])).id]);
});

Deno.test("a retry goes on in its task's worktree, also with another agent", async () => {
  await using machine = new Machine();
  await makeGitProject(machine);
  machine.agents({ a: "echo half >work; echo Half; exit 1", b: "echo rest >>work; echo Done" });
  const at = { cwd: machine.path("project") };
  const { id } = await retry(machine, [await failedTask(machine, ["a", "x", "--worktree"], at), "--agent=b"]);
  await machine.ok(["wait", id]);
  assert.equal(machine.has("project/work"), false);
  await machine.ok(["apply", id], at);
  assert.equal(machine.read("project/work"), "half\nrest\n");
});

Deno.test("a retry meets the guards, and is refused after a week, or once its ref has tried again", async () => {
  await using machine = new Machine();
  machine.fake(FAILS_FIRST);
  const first = await failedTask(machine, ["fake", "x", "--ref=r"]);
  const second = await failedTask(machine, ["fake", "x", "--ref=r", "--thread=t1"]);
  await machine.fails(7, ["retry", first], RegExp(`already retried as ${second}`));
  await machine.ok(["stop", "t1"]);
  await machine.fails(7, ["retry", second], /thread t1 was stopped/);
  machine.query("UPDATE tasks SET updated = updated - 7 * 86400 - 1");
  await machine.fails(5, ["retry", second], /no longer kept. Send it again with: hail send fake --thread t1/);
  assert.equal(machine.lines("runs").length, 2);
});

Deno.test("a retry gives an agent no rights that it lacks, and an execute needs a new approval", async () => {
  await using machine = new Machine();
  machine.agents({ a: FAILS_FIRST, b: [fakeClaude(), CLAUDE] }, { human: { approve_via: ["phone"] } });
  const asAgent = { env: { HAIL_SELF: "helper" } };
  const persons = await failedTask(machine, ["a", "x", "--mode=execute", "--yolo"]);
  await machine.fails(7, ["retry", persons], /not its own/, asAgent);
  await machine.fails(7, ["retry", persons], /approv/);

  const agents = await failedTask(machine, ["a", "x"], asAgent);
  await machine.fails(2, ["retry", agents, "--agent=b", "--permissions=full"], /read-only mode/, asAgent);
  assert.equal(machine.lines("runs").length, 2);
  machine.write("go", "");
  await machine.ok(["wait", (await retry(machine, [agents])).id]);
  assert.match(machine.read("prompt"), /from: helper .* mode: advice\n- An agent is asking/);
});
