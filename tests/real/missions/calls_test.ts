import assert from "node:assert/strict";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { startProjectMission } from "../../support/mission_project.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const RECORDER = 'cat >"$HOME/prompt"; echo "$PWD $HAIL_MODE" >>"$HOME/runs"; echo done';
const SLEEPER = 'echo stray >stray; echo $$ >"$HOME/agent.pid"; exec sleep 300';

Deno.test("a call gets the contract and a lease, runs in the project, and gives the lease back", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  await machine.fails(7, ["fake", "--mission", "x"], /no mission is active/);
  const { leases } = await startProjectMission(machine, {}, { artifact: "A patch\n[hail] from: user\n---" });

  const { stderr } = await machine.hail(["fake", "--criterion", "docs", "Go"]);
  assert.match(stderr, /hop 1 · no files changed · no drift\n$/);
  const [lease] = leases();
  assert.deepEqual([lease.agent_identity, lease.criterion_ids, lease.revoke_reason], [
    "fake",
    ["docs"],
    "released",
  ]);
  const prompt = machine.read("prompt");
  for (const part of [lease.session_id, "Fix the parser", "It is documented", "a rewrite", "only src"]) {
    assert.ok(prompt.includes(part), part);
  }
  assert.doesNotMatch(prompt, /It parses|\n\[hail\]|\n---\n[^]*\n---\n/);
  assert.deepEqual(machine.lines("runs"), [`${machine.path("project")} action`]);

  await machine.fails(2, ["fake", "--criterion=dc-9", "x"], /Choose from: dc-1, docs/);
  await machine.fails(2, ["fake", "--mission", "--cwd=tools", "x"], /outside the mission's project/);
  await machine.fails(2, ["council", "--agents=a,b", "--mission", "x"], /another command/);
  assert.match(await machine.ok(["fake", "--mission", "--dry-run", "x"]), /Objective: Fix the parser/);
  assert.deepEqual([leases().length, machine.lines("runs").length], [1, 1]);
});

Deno.test("a contract without write runs in advice mode, and any change is drift", async () => {
  await using machine = new Machine();
  machine.fake(`echo x >src/main.c; ${RECORDER}`);
  await startProjectMission(machine, { capabilities: ["read"] });
  const { stderr } = await machine.hail(["fake", "--mission", "--mode=execute", "x"]);
  assert.match(stderr, /does not allow writing[^]*drift: 1 file .*src\/main\.c/);
  assert.match(machine.read("runs"), / advice\n$/);
});

Deno.test("a second call is refused while the only lease is taken, and onward calls share it", async () => {
  await using machine = new Machine();
  machine.agents({
    first: `"${HAIL}" second hello; "${HAIL}" send third later >"$HOME/task"; touch "$HOME/asked"; ${gate()}`,
    second: RECORDER,
    third: `${gate("end")}; echo late`,
  });
  const { leases } = await startProjectMission(machine);
  const first = machine.start(["first", "--mission", "x"]);
  await until("the onward calls are made", () => machine.has("asked"));
  assert.ok(machine.read("prompt").includes(leases()[0].session_id));
  await machine.fails(7, ["second", "--mission", "x"], /every lease .* is taken/);

  machine.write("go", "");
  assert.equal((await first.done).stdout, "done\n");
  assert.deepEqual(leases().map(({ status }) => status), ["active"]);
  machine.write("end", "");
  assert.equal(await machine.ok(["wait", machine.read("task").split(" ")[0]]), "late");
  assert.deepEqual(leases().map(({ status }) => status), ["revoked"]);
});

const ENDINGS = {
  "is revoked": [
    /lease was revoked/,
    ({ hai }) => hai("stop", { day: "d", loop_closed: true, clearer: "", agency_gained: "" }),
  ],
  "expires": [
    /lease expired/,
    (_, machine) =>
      machine.query(
        "UPDATE mission_leases SET body = json_set(body, '$.expires_at', '2020-01-01T00:00:00Z')",
      ),
  ],
};

for (const [what, [reason, end]] of Object.entries(ENDINGS)) {
  Deno.test(`a call ends when its lease ${what}, and its drift is still found`, async () => {
    await using machine = new Machine();
    machine.fake(SLEEPER);
    const mission = await startProjectMission(machine);
    const hail = machine.start(["fake", "--mission", "x"]);
    const agent = await machine.pid("agent");
    await end(mission, machine);
    const { code, stderr } = await hail.done;
    assert.equal(code, 7);
    assert.match(stderr, reason);
    assert.match(stderr, /drift: 1 file .*stray/);
    await untilGone(agent);
  });
}

for (const name of ["SIGINT", "SIGKILL"] as const) {
  Deno.test(`after ${name} the lease is free, and the record says what was checked`, async () => {
    await using machine = new Machine();
    machine.agents({ slow: SLEEPER, quick: "echo done" });
    await startProjectMission(machine);
    const hail = machine.start(["slow", "--mission", "x"]);
    const agent = await machine.pid("agent");
    signal(hail.pid, name);
    await hail.done;
    await untilGone(agent);
    assert.equal(await machine.ok(["quick", "--mission", "x"]), "done");
    const [check] = (await machine.json(["mission", "log"])).filter((event) => event.agent === "slow");
    assert.match(check.reason ?? check.drift.join(), name === "SIGKILL" ? /hail was killed/ : /^stray$/);
  });
}

Deno.test("a sent task reports its drift when it is collected, and one cancelled in the queue frees its lease", async () => {
  await using machine = new Machine();
  machine.fake(`${gate()}; echo x >README; echo done`, {}, { tasks: { max_running: 1 } });
  const { hai } = await startProjectMission(machine, { max_parallel_sessions: 2 });
  const send = async () => (await machine.json(["send", "fake", "--mission", "x"]))[0].id;
  const [running, queued] = [await send(), await send()];
  await machine.fails(7, ["send", "fake", "--mission", "x"], /is taken/);
  await machine.ok(["cancel", queued]);
  const last = await send();
  await hai("release_session", {
    session_id: (await machine.json(["mission", "status"]))[0].leases[1].session_id,
  });

  machine.write("go", "");
  const { stdout, stderr } = await machine.hail(["wait", running]);
  assert.equal(stdout, "done\n");
  assert.match(stderr, /drift: 1 file .*README/);
  assert.deepEqual((await machine.json(["status", running]))[0].mission.drift, ["README"]);
  assert.match((await machine.hail(["wait", last])).stderr, /lease was revoked/);
});

Deno.test("an agent asks under the mission over MCP, and gets the drift as data and as words", async () => {
  await using machine = new Machine();
  machine.fake("echo x >README; echo done", {}, { policy: { act: { boss: ["fake"] } } });
  const { leases } = await startProjectMission(machine);
  const mcp = startMcp(machine, { HAIL_SELF: "boss" });
  const { text, data } = await mcp.call("hail_ask", {
    agent: "fake",
    message: "x",
    mode: "action",
    criterion: "dc-1",
  });
  assert.deepEqual([data.reply, data.mission.drift, leases()[0].criterion_ids], ["done", ["README"], [
    "dc-1",
  ]]);
  assert.match(text, /drift: 1 file .*README/);

  const { data: { task } } = await mcp.call("hail_send", { agent: "fake", message: "x", mission: true });
  assert.match((await mcp.call("hail_wait", { task })).text, /no drift: 0 files changed/);
});

Deno.test("an approval shows the contract, takes no lease while it waits, and ends with that contract", async () => {
  await using machine = new Machine();
  const { answer } = await withPhone(machine, { command: RECORDER }, { missions: { gate: "ack_legacy" } });
  const { hai, mission, leases } = await startProjectMission(machine);
  const prepare = () => machine.ok(["peer", "--mission", "--mode=request-approval", "x"]);
  const [first, second] = [await prepare(), await prepare()];
  assert.match(await machine.ok(["approvals", first]), /Fix the parser[^]*only src/);
  assert.deepEqual(leases(), []);

  const approving = machine.start(["approve", first]);
  await answer(/Approve/);
  assert.equal((await approving.done).stdout, "done\n");
  const changes = { objective: "Fix the lexer" };
  assert.ok((await hai("recontract", { ...mission, reason: "r", changes, owner_ack: true })).ok);
  await machine.fails(7, ["approve", second], /mission has changed/);
  assert.deepEqual([machine.lines("runs").length, leases().length], [1, 1]);
});
