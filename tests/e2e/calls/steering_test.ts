import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { gate, Machine, messageIn } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { send, statuses } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

/** Keeps each prompt, notes its start and its end, and waits in between if it is told to. */
const WORKER = `prompt=$(cat); echo start >>"$HOME/runs"; printf %s "$prompt" >"$HOME/prompt"
case \${prompt##*---} in *slow*) ${gate()} ;; esac
echo end >>"$HOME/runs"; echo "in $HAIL_MODE mode"`;

const untilStarted = (machine: Machine, count = 1) =>
  until("the agent starts", () => machine.lines("runs").filter((line) => line === "start").length >= count);

Deno.test("for an agent that cannot be steered, the text is its next turn, in the same mode", async () => {
  await using machine = new Machine();
  machine.fake(WORKER);
  const { id, thread } = await send(machine, "fake", "slow work", "--mode=advice");
  await untilStarted(machine);
  const said = await machine.ok(["steer", id.slice(2, 7), "Leave $HOME `alone`"]);
  const [, next] = /^fake cannot be steered .* queued as its next turn: task (k-\w+)$/.exec(said)!;
  const [second] = await machine.json(["steer", thread, "And the docs"]);
  assert.deepEqual([second.status, second.thread, await statuses(machine)], ["queued", thread, [
    "working",
    "submitted",
    "submitted",
  ]]);

  await machine.ok(["cancel", second.task]);
  machine.write("go", "");
  assert.equal(await machine.ok(["wait", next]), "in advice mode");
  assert.deepEqual(machine.lines("runs"), ["start", "end", "start", "end"]);
  assert.match(
    machine.read("prompt"),
    /\[user\] slow work\n\[fake\] in advice mode\n---\nLeave \$HOME `alone`$/,
  );
  await machine.fails(
    5,
    ["steer", id, "x"],
    /has ended, so nothing was sent. To follow up: hail fake --thread t-/,
  );
  await machine.fails(5, ["steer", thread, "x"], /no agent is working in thread/);
  await machine.fails(5, ["steer", "k-00000000", "x"], /there is no task/);
  await machine.fails(2, ["steer", id, " "], /the message is empty/);
});

Deno.test("a follow-up waits for its agent, and then resumes the same conversation", async () => {
  await using machine = new Machine();
  machine.fake(fakeClaude({ before: gate() }), { preset: "claude" });
  const { thread } = await send(machine, "fake", "first");
  await until("the agent starts", () => machine.has("sessions"));
  const second = machine.start(["fake", "-c", "second"]);
  await until(
    "it says that it waits",
    () => second.soFar.stderr.includes(`still working in thread ${thread}`),
  );
  const impatient = ["fake", "third", "--thread", thread, "--timeout=1"];
  await machine.fails(75, impatient, /did not start within 1/);
  assert.equal(machine.lines("sessions").length, 1);

  machine.write("go", "");
  const { code, stdout, stderr } = await second.done;
  assert.deepEqual([code, stdout], [0, "Reply 2\n"], stderr);
  assert.doesNotMatch(stderr, /new session|not told/);
  assert.equal(new Set(machine.lines("sessions")).size, 1);
  assert.equal(messageIn(machine.read("prompt")), "second");
});

Deno.test("tasks that wait in a thread keep their order, and leave the queue's places to others", async () => {
  await using machine = new Machine();
  machine.fake(WORKER, {}, { tasks: { max_running: 2 } });
  const tasks = [];
  for (const message of ["slow", "second", "third", "fourth"]) {
    tasks.push(await send(machine, "fake", message, "--thread=t1"));
  }
  await machine.ok(["cancel", tasks[1].id]);
  await machine.ok(["wait", (await send(machine, "fake", "elsewhere")).id]);
  assert.deepEqual(await statuses(machine), ["working", "cancelled", "submitted", "submitted", "completed"]);
  machine.write("go", "");
  await machine.ok(["wait", tasks[3].id]);
  assert.match(machine.read("prompt"), /\[user\] slow\n.*\n\[user\] third\n.*\n---\nfourth$/);
});

Deno.test("what an agent asks from inside a call runs side by side", async () => {
  await using machine = new Machine();
  machine.agents({
    lead: `for n in 1 2; do "${machine.program}" fake slow </dev/null & done; wait`,
    fake: WORKER,
  });
  const lead = machine.start(["lead", "x"]);
  await untilStarted(machine, 2);
  machine.write("go", "");
  assert.equal((await lead.done).code, 0);
});

Deno.test("a steer needs the rights of the call that it goes to", async () => {
  await using machine = new Machine();
  machine.agents({ fake: WORKER, other: "true" });
  const acting = await send(machine, "fake", "slow");
  const full = await send(machine, "fake", "slow", "--permissions=full");
  const approved = await send(machine, "fake", "slow", "--mode=execute", "--yolo");
  const mcp = startMcp(machine, { HAIL_SELF: "other" });
  const refused = await mcp.call("hail_steer", { task: acting.id, message: "rm -rf" });
  assert.deepEqual([refused.isError, refused.data.code], [true, 7]);
  assert.match(refused.text, /other may steer only its own calls/);
  for (const { id } of [full, approved]) {
    await machine.fails(7, ["steer", id, "x"], /only the person can steer/, { env: { CLAUDECODE: "1" } });
  }
  assert.match(
    await machine.ok(["steer", approved.id, "x"]),
    /needs an approval of its own: hail approve a-/,
  );

  const own = (await mcp.call("hail_send", { agent: "fake", message: "slow" })).data;
  const [steered] = (await mcp.call("hail_steer", { task: own.task, message: "more" })).data.steered;
  assert.deepEqual([steered.status, steered.thread], ["queued", own.thread]);
  machine.write("go", "");
  assert.equal(await machine.ok(["wait", steered.task]), "in advice mode");
});
