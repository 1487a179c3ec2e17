import assert from "node:assert/strict";
import { gate, Machine } from "../../support/machine.ts";
import { filesHolding } from "../../support/questions.ts";
import { secretMaker } from "../../support/secrets.ts";
import { send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

const makeSecret = secretMaker();

Deno.test("a queued task's request is one owner-only file, until it has succeeded or is pruned", async () => {
  await using machine = new Machine();
  const token = machine.env.SHOP_API_KEY = makeSecret("~a32");
  machine.fake(`cat >>"$HOME/prompts"; ${gate()}; echo OK`, {}, { tasks: { max_running: 1 } });
  const keys = Array.from({ length: 4 }, () => makeSecret("ghp_~a36"));
  const ids = [];
  for (const key of keys) ids.push((await send(machine, "fake", `Use ${key}`)).id);
  await until("the first has started", () => machine.has("prompts"));
  const orders = ids.map((id) => `.hail/payloads/order-${id}`);
  assert.deepEqual(keys.flatMap((key) => filesHolding(machine, key)), orders);
  assert.deepEqual(
    orders.map((path) => Deno.statSync(machine.path(path)).mode! & 0o777),
    Array(4).fill(0o600),
  );
  assert.deepEqual(filesHolding(machine, token), []);

  await machine.ok(["cancel", ids[1]]);
  await machine.ok(["stop", (await machine.json(["status", ids[2]]))[0].thread]);
  machine.write("go", "");
  assert.equal(await machine.ok(["wait", ids[3]]), "OK");
  assert.deepEqual(keys.map((key) => machine.read("prompts").includes(key)), [true, false, false, true]);
  assert.deepEqual(keys.flatMap((key) => filesHolding(machine, key)), orders.slice(1, 3));
  machine.query("UPDATE tasks SET updated = updated - 2 * 86400");
  await machine.ok(["prune", "--days=1"]);
  assert.deepEqual(keys.flatMap((key) => filesHolding(machine, key)), []);
});

Deno.test("a payload whose row was never committed goes after ten minutes, and not while it is being made", async () => {
  await using machine = new Machine();
  const [old, fresh] = ["order-k-00000001", "question-000000000002/request"].map((name) =>
    machine.write(`.hail/payloads/${name}`, "exact", 0o600)
  );
  Deno.utimeSync(old, 0, Date.now() / 1000 - 601);
  await machine.ok(["log"]);
  assert.deepEqual([machine.has(old), machine.has(fresh)], [false, true]);
});
