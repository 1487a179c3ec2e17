import assert from "node:assert/strict";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { send } from "../../support/tasks.ts";
import { signal, until } from "../../support/waiting.ts";

const say = (event: object) => `echo '${JSON.stringify(event)}'`;
const INIT = say({ type: "system", subtype: "init", session_id: "s1" });
const DENIED = say({ type: "result", result: "Fixed it.", permission_denials: [{ tool_name: "Edit" }] });

Deno.test("a blocked call recommends a command that lets all of the work through, also with no agents file", async () => {
  await using machine = new Machine();
  const permission_denials = ["Bash", "Edit", "Write"].map((tool_name) => ({ tool_name }));
  machine.script("claude", `${INIT}\n${say({ type: "result", result: "Fixed it.", permission_denials })}`);
  machine.script("codex", "exit 1");
  const { stderr } = await machine.hail(["claude", "Fix it"]);
  assert.match(stderr, /--permissions edit to allow only Edit and Write, /);
  await machine.ok(/For every call: hail (.+)/.exec(stderr)![1].split(" "));
  assert.match(machine.read(machine.configPath), /permissions = "ask"/);
  assert.match(await machine.ok(["list"]), /^codex [^]*^claude /m);
});

Deno.test("a call whose tools were denied is blocked on every face, unless its mode is read-only", async () => {
  await using machine = new Machine();
  machine.fake(`${INIT}\n${DENIED}`, { preset: "claude" }, { policy: { act: { lead: ["fake"] } } });
  const reason = /fake was blocked\. It was denied: Edit\. Use --permissions edit /;
  const ask = await machine.hail(["fake", "Fix it", "--json"]);
  const [answer] = jsonLines(ask.stdout);
  assert.deepEqual([ask.code, answer.ok, answer.outcome, answer.reply], [4, false, "blocked", "Fixed it."]);
  assert.match(answer.error, reason);
  assert.match(await machine.ok(["thread", answer.thread, "--tree"]), /· blocked after /);

  const { id } = await send(machine, "fake", "Fix it");
  const wait = await machine.hail(["wait", id]);
  assert.deepEqual([wait.code, wait.stdout], [4, "Fixed it.\n"]);
  assert.match(wait.stderr, reason);
  assert.match(wait.stderr, RegExp(`\nTo carry on: hail retry ${id} --permissions edit\n`));
  assert.match(await machine.ok(["thread", id, "--steps"]), /Fix it\n +denied: Edit\n/);
  assert.match((await machine.hail(["status", id])).stdout, /^task \S+ failed, blocked /);
  assert.deepEqual((await machine.json(["tasks"])).map(({ status, outcome }) => [status, outcome]), [[
    "failed",
    "blocked",
  ]]);
  const mcp = startMcp(machine, { HAIL_SELF: "lead" });
  const { data, isError } = await mcp.call("hail_ask", { agent: "fake", message: "Fix it", mode: "action" });
  assert.deepEqual([isError, data.outcome, data.reply], [true, "blocked", "Fixed it."]);
  assert.equal((await mcp.call("hail_status", { task: id })).data.outcome, "blocked");

  // The worker has nobody to tell, so its warning must be stored.
  const advice = await send(machine, "fake", "Review it", "--mode=advice");
  const [{ outcome, warnings }] = await machine.json(["wait", advice.id]);
  assert.deepEqual([outcome, warnings], ["answered", ["fake was denied: Edit. This mode is read-only."]]);
  assert.match(await machine.ok(["status", advice.id]), /^warning: fake was denied: Edit/m);
  assert.match((await mcp.call("hail_status", { task: advice.id })).text, /fake was denied: Edit/);
});

Deno.test("a call that is timed out, cancelled or killed keeps its tokens and cost, and usage has their total", async () => {
  await using machine = new Machine();
  const step = (type: string, part: object) => say({ type, sessionID: "s1", timestamp: 1, part });
  const spent = step("step_finish", { reason: "tool-calls", cost: 0.25, tokens: { input: 100, output: 10 } });
  const body = `${step("text", { text: "Looking." })}\n${spent}\n${gate()}`;
  machine.agents({ a: [body, { preset: "opencode" }], b: [body, { preset: "opencode" }] });
  const started = async (agent: string) => {
    const { id } = await send(machine, agent, "x");
    const sql = "SELECT 1 FROM events JOIN calls ON ask = call WHERE task = ? AND kind = 'usage'";
    await until("its usage is stored", () => machine.query(sql, id).length > 0);
    return id;
  };
  const slow = await send(machine, "a", "x", "--timeout=3");
  await machine.ok(["cancel", await started("a")]);
  const killed = await started("b");
  signal(machine.ownerOf(killed), "SIGKILL");
  for (const id of [slow.id, killed]) assert.equal((await machine.hail(["wait", id])).code, 4);
  assert.deepEqual(
    (await machine.json(["tasks"])).map(({ outcome, cost_usd }) => [outcome, cost_usd]),
    [["timed_out", 0.25], ["cancelled", 0.25], ["interrupted", 0.25]],
  );
  assert.match(await machine.ok(["usage"]), /\ntotal +3 .* 300 +30 +\$0\.75$/);
});
