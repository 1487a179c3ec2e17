import assert from "node:assert/strict";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import {
  argumentsGiven,
  auditTrail,
  connectClient,
  FAKE_HERMES,
  RECORDER,
  startPhone,
  YES,
} from "../../support/delegating.ts";
import { ERAS, startServe } from "../../support/http_server.ts";
import { expireApprovals } from "../../support/journal_rows.ts";
import { gate, Machine } from "../../support/machine.ts";
import { openTitles } from "../../support/questions.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const REQUEST = { agent: "fake", message: "Delete the cache" };
const EXECUTE = { ...REQUEST, mode: "execute" };
const IMPATIENT = { mcp: { wait_seconds: 0.3 } };

Deno.test("execute always shows a form, even with a grant and a trusted profile, and runs on its yes", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER, {}, {
    profiles: { act: { require_approval_for: [] } },
    policy: { act: { helper: ["fake"] } },
  });
  machine.write("a.txt", "the list");
  const { call, forms } = await connectClient(machine, () => YES, { HAIL_SELF: "helper", CLAUDECODE: "1" });
  const { result, approval, task } = await call("hail_ask", {
    ...EXECUTE,
    profile: "act",
    context_files: ["a.txt"],
  });
  assert.equal(result, "done");
  assert.match(
    forms.join(),
    /^Let fake execute this\?\n> Delete the cache\n\nAsked by: helper\n[^]*may write in its folder[^]*\nTime limit: 4h\n[^]*> the list$/,
  );
  assert.deepEqual(await auditTrail(machine), [
    "prepared helper mcp",
    "approved user mcp:form",
    "started helper mcp",
    "completed hail",
  ]);
  const last = (await machine.json(["audit"])).at(-1);
  assert.deepEqual([last.approval, last.task], [approval, task]);

  const sent = await call("hail_send", { ...EXECUTE, ref: "once" });
  assert.equal((await call("hail_wait", { task: sent.task })).result, "done");
  assert.equal((await call("hail_send", { ...EXECUTE, ref: "once" })).task, sent.task);
  assert.deepEqual([forms.length, machine.lines("runs").length], [2, 2]);
});

Deno.test("decline is a final no that never reaches the phone", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  const answers = [{ action: "decline" }, { action: "decline", content: { confirm: true } }];
  const { call } = await connectClient(machine, () => answers.shift() ?? YES);
  for (const _ of [1, 2]) {
    const { approval } = await call("hail_prepare", REQUEST);
    assert.match((await call("hail_approve", { approval })).error, /was rejected/);
    assert.equal((await call("hail_approve", { approval })).code, 7);
  }
  const { approval } = await call("hail_prepare", REQUEST);
  assert.equal((await call("hail_reject", { approval })).status, "rejected");
  assert.equal((await call("hail_approve", { approval })).code, 7);
  assert.deepEqual([machine.has("runs"), telegram.posts], [false, []]);
});

Deno.test("cancel, no forms, an agent that hail started, and approve_via each pass the question to the phone", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  const cases = [
    [() => ({ action: "cancel" }), {}, {}, 1],
    [undefined, {}, {}, 0],
    [() => YES, { HAIL_SELF: "helper", HAIL_MODE: "action" }, {}, 0],
    [() => YES, {}, { approve_via: ["phone"] }, 0],
  ];
  for (const [i, [person, env, human, formCount]] of cases.entries()) {
    machine.fake(RECORDER, {}, { ...tables, ...IMPATIENT, human });
    const { call, forms } = await connectClient(machine, person, env);
    const { task, status, next } = await call("hail_ask", { ...EXECUTE, message: `Case ${i}` });
    assert.deepEqual([status, forms.length, machine.lines("runs").length], ["awaiting", formCount, i]);
    assert.match(next, /silence is not approval/);
    telegram.tap(await telegram.post(new RegExp(`> Case ${i}`)), "Approve");
    await until("the result comes", async () => (await call("hail_wait", { task })).result === "done");
  }
  assert.equal(machine.lines("runs").length, cases.length);
});

Deno.test("with no form and no phone nothing runs, and yolo reaches the agent only through a form that shows it", async () => {
  await using machine = new Machine();
  machine.agents({ fake: FAKE_HERMES });
  const headless = await connectClient(machine, () => ({ action: "cancel" }));
  assert.match(
    (await headless.call("hail_ask", EXECUTE)).error,
    /nothing ran: no answer came here, and no phone/,
  );
  assert.equal(
    (await headless.call("hail_ask", { ...REQUEST, mode: "request-approval" })).status,
    "awaiting",
  );
  assert.ok(!machine.has("runs"));
  await assert.rejects(headless.call("hail_ask", { ...REQUEST, yolo: true }), /"yolo" is not an argument/);

  const { call, forms } = await connectClient(machine, () => YES);
  const { approval } = await call("hail_prepare", { ...REQUEST, yolo: true, model: "big", max_turns: 3 });
  await call("hail_approve", { approval });
  assert.match(forms[0], /YOLO[^]*--max-turns 3 --model big .*--yolo/);
  assert.ok(argumentsGiven(machine).includes("--yolo"));
});

Deno.test("twenty approvals at once, through four servers, run it once with the context as it was prepared", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  machine.write("a.txt", "as prepared");
  const allShown = Promise.withResolvers();
  let shown = 0;
  const person = () => (++shown === 4 && allShown.resolve(YES), allShown.promise);
  const clients = await Promise.all([1, 2, 3, 4].map(() => connectClient(machine, person)));
  const { approval } = await clients[0].call("hail_prepare", { ...REQUEST, context_files: ["a.txt"] });
  machine.write("a.txt", "changed");
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, i) => clients[i % 4].call("hail_approve", { approval })),
  );
  assert.deepEqual([...new Set(results.map(({ task, result }) => `${task} ${result}`))], [
    `${results[0].task} done`,
  ]);
  assert.equal(machine.lines("runs").length, 1);
  assert.match(machine.read("prompt"), /as prepared/);
  assert.deepEqual((await auditTrail(machine)).map((entry) => entry.split(" ")[0]), [
    "prepared",
    "approved",
    "started",
    "completed",
  ]);
});

Deno.test("an approval, and the task that it became, each survive a killed server", async () => {
  await using machine = new Machine();
  machine.fake(`${gate()}; ${RECORDER}`, {}, IMPATIENT);
  const once = async (tool: string, input: object) => {
    const { call, pid } = await connectClient(machine, () => YES);
    const result = await call(tool, input);
    await until(
      "it has started",
      async () =>
        tool === "hail_prepare" ||
        (await call("hail_status", { task: result.approval })).status === "working",
    );
    signal(pid, "SIGKILL");
    await untilGone(pid);
    return result;
  };
  const { approval } = await once("hail_prepare", REQUEST);
  await once("hail_approve", { approval });
  machine.write("go", "");
  const { call } = await connectClient(machine);
  await until(
    "the result comes",
    async () => (await call("hail_wait", { task: approval })).result === "done",
  );
  assert.equal(machine.lines("runs").length, 1);
});

Deno.test("a yes that comes after the expiry, or with no form before it, runs nothing", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  const { call } = await connectClient(
    machine,
    () => (expireApprovals(machine), YES),
  );
  assert.match((await call("hail_ask", EXECUTE)).error, /has expired/);

  const { approval } = await call("hail_prepare", REQUEST);
  const { client } = await (await startServe(machine, ["--tools=all"])).connect(ERAS[1], {
    elicitation: { form: {} },
  });
  const unasked = {
    name: "hail_approve",
    arguments: { approval },
    inputResponses: { confirm: YES },
    requestState: approval,
  };
  assert.match((await client.callTool(unasked)).structuredContent.error, /to no form of this server/);
  assert.ok(!machine.has("runs"));
});

Deno.test("a form that is read for longer than the client waits still counts", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER, {}, IMPATIENT);
  const read = Promise.withResolvers();
  const { call, forms } = await connectClient(machine, () => read.promise);
  const { task, status } = await call("hail_ask", EXECUTE);
  assert.deepEqual([status, forms.length], ["awaiting", 1]);
  read.resolve(YES);
  await until("the result comes", async () => (await call("hail_wait", { task })).result === "done");
});

Deno.test("hail_cancel withdraws the question on the phone, and only 32 requests may wait", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, { ...tables, ...IMPATIENT });
  const { call } = await connectClient(machine);
  const { task } = await call("hail_send", EXECUTE);
  const message = structuredClone(await telegram.post(/Let fake execute/));
  assert.equal((await call("hail_cancel", { task })).status, "rejected");
  await until("the question is withdrawn", async () => (await openTitles(machine)).length === 0);
  assert.match(await telegram.tap(message, "Approve")(), /does not count/);

  const prepared = await Promise.all(Array.from({ length: 33 }, () => call("hail_prepare", REQUEST)));
  assert.deepEqual(prepared.filter(({ error }) => error).map(({ code }) => code), [75]);
  assert.ok(!machine.has("runs"));
});

Deno.test("a call that its client cancels takes its approval with it", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  const { client } = await connectClient(machine);
  const stop = new AbortController();
  const called = client.callTool({ name: "hail_ask", arguments: EXECUTE }, { signal: stop.signal });
  const message = structuredClone(await telegram.post(/Let fake execute/));
  stop.abort();
  await assert.rejects(called);
  await until("nothing waits", async () => (await machine.json(["approvals"])).length === 0);
  assert.match(await telegram.tap(message, "Approve")(), /does not count/);
  assert.ok(!machine.has("runs"));
});

for (const era of ERAS) {
  Deno.test(`a ${era} client confirms over HTTP`, async () => {
    await using machine = new Machine();
    machine.fake(RECORDER);
    const { client, call } = await (await startServe(machine, ["--tools=default,actions"])).connect(era, {
      elicitation: { form: {} },
    });
    client.setRequestHandler(era === ERAS[0] ? ElicitRequestSchema : "elicitation/create", () => YES);
    assert.equal((await call("hail_ask", EXECUTE)).result, "done");
    const { approval } = await call("hail_prepare", REQUEST);
    assert.equal((await call("hail_approve", { approval })).result, "done");
    assert.deepEqual((await auditTrail(machine)).slice(0, 2), [
      "prepared unknown-agent http",
      "approved user http:form",
    ]);
  });
}

Deno.test("hail_capabilities tells what is set up, and starts nothing", async () => {
  await using machine = new Machine();
  machine.agents({ h: FAKE_HERMES, plain: RECORDER }, {
    profiles: { quick: { max_turns: 2 } },
    human: { approve_via: ["phone"] },
  });
  const { agents, profiles, approval } = await (await connectClient(machine, () => YES)).call(
    "hail_capabilities",
  );
  assert.deepEqual(agents.map(({ name, read_only, options }) => [name, read_only, options.length]), [[
    "h",
    "enforced",
    6,
  ], ["plain", "instruction", 0]]);
  assert.deepEqual([profiles[0].max_turns, approval], [2, {
    via: ["phone"],
    at_this_client: false,
    seconds: 900,
  }]);
  assert.ok(!machine.has("runs"));
});
