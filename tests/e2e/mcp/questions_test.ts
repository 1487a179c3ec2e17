import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { filesHolding, idOf, openTitles } from "../../support/questions.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const IMPATIENT = { mcp: { wait_seconds: 0.2 }, human: { transports: ["local"] } };

Deno.test("hail_ask_human gives the choice that was tapped, and hail_notify sends a file", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const mcp = startMcp(machine, { HAIL_SELF: "builder" });
  const asked = mcp.call("hail_ask_human", {
    title: "Push?",
    choices: ["push=Force-push, now", "Wait"],
    danger: ["push"],
    thread: "t1",
  });
  telegram.tap(await telegram.post(/^❓ builder .*\n\nPush\?/), "Force-push, now");
  const { text, data: { task: _, ...data } } = await asked;
  assert.deepEqual([text, data], ["The person chose: Force-push, now", {
    status: "answered",
    thread: "t1",
    text: "Force-push, now",
    choice_id: "push",
  }]);

  machine.write("report.md", "All well.");
  assert.equal(
    (await mcp.call("hail_notify", { title: "Done", attach: ["report.md"] })).data.status,
    "delivered",
  );
  assert.equal(telegram.posts.at(-2).document.bytes.toString(), "All well.");
  Deno.symlinkSync("/etc/passwd", machine.path("link"));
  for (const path of ["link", "/etc/passwd"]) {
    assert.match((await mcp.call("hail_notify", { title: "x", attach: [path] })).text, /it is outside/);
  }
});

Deno.test("no tool attaches a token file, the agents file or anything in hail's home, under any name", async () => {
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine);
  await machine.ok(["human", "pending"]);
  Deno.symlinkSync(table.token_file, machine.path("soft.txt"));
  Deno.linkSync(table.token_file, machine.path("hard.txt"));
  const old = machine.write(".config/hail/telegram-2.token", "1:old");
  const mcp = startMcp(machine);
  for (const path of ["telegram.token", "soft.txt", "hard.txt", old, machine.configPath, ".hail/hail.db"]) {
    for (const tool of ["hail_notify", "hail_ask_human"]) {
      assert.equal((await mcp.call(tool, { title: "x", attach: [path] })).data.kind, "refused", path);
    }
  }
  assert.deepEqual(telegram.posts, []);
});

Deno.test("a slow answer is collected with hail_wait, exact only by the server that asked", async () => {
  await using machine = new Machine();
  machine.configure(IMPATIENT);
  const [mcp, other] = [startMcp(machine), startMcp(machine)];
  const { data: { task, status }, text } = await mcp.call("hail_ask_human", { title: "Key?" });
  assert.match(`${status}: ${text}`, /^working: .*silence is not approval.*hail_wait/);
  assert.equal((await mcp.call("hail_wait", { task })).data.status, "working");
  await machine.ok(["human", "answer", task, "--text", "token=swordfish99"]);
  assert.equal((await other.call("hail_wait", { task })).data.text, "token=[redacted]");
  assert.equal((await mcp.call("hail_wait", { task })).data.text, "token=swordfish99");
  await until("the exact answer is gone", () => filesHolding(machine, "swordfish99").length === 0);
});

Deno.test("no answer is an error that says it is no approval", async () => {
  await using machine = new Machine();
  machine.configure({ human: { transports: ["local"] } });
  const mcp = startMcp(machine);
  const results = [await mcp.call("hail_ask_human", { title: "Brief", timeout: 1 })];
  const declined = mcp.call("hail_ask_human", { title: "No" });
  await machine.ok(["human", "answer", await idOf(machine, "No"), "--decline"]);
  results.push(await declined);
  await machine.ok(["human", "afk"]);
  results.push(await mcp.call("hail_ask_human", { title: "Away" }));
  assert.deepEqual(results.map(({ data }) => [data.kind, data.code]), [["temporary", 75], ["refused", 7], [
    "refused",
    7,
  ]]);
  for (const { isError, text } of results) {
    assert.deepEqual([isError, /^hail error: .*not an approval/.test(text)], [true, true], text);
  }
});

Deno.test("a question is withdrawn by hail_cancel, by cancelling its request, and when the client goes", async () => {
  await using machine = new Machine();
  machine.configure(IMPATIENT);
  const mcp = startMcp(machine);
  await mcp.call("hail_cancel", {
    task: (await mcp.call("hail_ask_human", { title: "Cancelled" })).data.task,
  });
  await mcp.call("hail_ask_human", { title: "Kept" });
  machine.configure({ ...IMPATIENT, mcp: {} });
  const requestId = mcp.startCall("hail_ask_human", { title: "Taken back" });
  await idOf(machine, "Taken back");
  mcp.post({ method: "notifications/cancelled", params: { requestId } });
  await until("only one is left", async () => (await openTitles(machine)).join() === "Kept");
  mcp.endInput();
  assert.equal((await mcp.done).code, 0);
  assert.deepEqual(await openTitles(machine), []);
});
