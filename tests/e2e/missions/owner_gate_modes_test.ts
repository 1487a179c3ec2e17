import assert from "node:assert/strict";
import { loadConfig } from "../../../src/config/config.ts";
import { environmentOf } from "../../../src/config/environment.ts";
import { throughGate } from "../../../src/missions/gate/gate.ts";
import { acceptNextStep } from "../../../src/missions/next_step.ts";
import { Runner } from "../../../src/runner/runner.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { Journal } from "../../../src/store/journal.ts";
import { Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";
import { codeFiles, codeFor, gateEvents, refused, STEP_FILE, stepOf } from "../../support/owner.ts";
import { untilGone } from "../../support/waiting.ts";

const PRESENCE = { HAI_OWNER_GATE: "presence" };

Deno.test("ack_legacy takes a literal true with a reason", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine, { HAI_OWNER_GATE: " ACK " });
  const accept = (more: object) => hai("accept_next_step", { ...stepOf(machine), ...more });
  for (
    const more of [{ reason: "r" }, { owner_ack: "true", reason: "r" }, { owner_ack: true, reason: " " }]
  ) {
    refused(await accept(more), { gate: "ack_legacy" });
  }
  const { owner_gate, reason } = await accept({ owner_ack: true, reason: " agreed " });
  assert.deepEqual([owner_gate, reason], [{ gate: "ack_legacy" }, "agreed"]);
  assert.match(machine.read(STEP_FILE), /- reason: agreed\n- gate: ack_legacy\n$/);
});

Deno.test("presence passes only on a clear match of the finger", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine, { ...PRESENCE, PATH: machine.path("tools") });
  const accept = () => hai("accept_next_step", { ...stepOf(machine), owner_ack: true, reason: "r" });
  assert.match(
    refused(await accept(), { gate: "presence" }, "owner_channel_unavailable").message,
    /not on PATH/,
  );
  for (
    const script of [
      "exit 0",
      "echo 'No devices available'; exit 1",
      "echo 'not Verify result: verify-match'",
    ]
  ) {
    machine.script("fprintd-verify", script);
    assert.match(refused(await accept(), {}, "owner_channel_unavailable").message, /read no finger/);
  }
  for (
    const ending of [
      "verify-no-match (done)'; exit 0",
      "verify-no-match (done)'; exit 1",
      "verify-match (done)'; exit 1",
    ]
  ) {
    machine.script("fprintd-verify", `echo 'Verify result: ${ending}`);
    refused(await accept(), { gate: "presence", detail: "presence_no_match" });
  }
  assert.ok(!machine.has(STEP_FILE));
  machine.script(
    "fprintd-verify",
    "echo 'Verify result: verify-retry-scan (not done)'; echo 'Verify result: verify-match (done)'",
  );
  assert.equal((await accept()).owner_gate.gate, "presence");
  assert.equal(gateEvents(machine).at(-1), "gate_passed");
});

Deno.test("a call that is cancelled while it waits for a finger ends the reader's program", async () => {
  await using machine = new Machine();
  machine.script(
    "fprintd-verify",
    `echo 'Verify result: verify-match (done)'; echo $$ >"$HOME/reader.pid"; sleep 60`,
  );
  const { server } = startMissions(machine, PRESENCE);
  const requestId = server.startCall("hai_accept_next_step", stepOf(machine));
  const reader = await machine.pid("reader");
  server.post({ method: "notifications/cancelled", params: { requestId } });
  await untilGone(reader);
  server.endInput();
  await server.done;
  assert.ok(!machine.has(STEP_FILE));
});

Deno.test("health describes the gate without saying where codes go, and warns of faulty variables", async () => {
  await using machine = new Machine();
  const health = async (env: Record<string, string>) => {
    const { owner_gate, config_warnings = [] } = await startMissions(machine, env)("health");
    return [owner_gate, config_warnings.map((warning: string) => warning.split(" ")[0])];
  };
  const usual = { mode: "nonce", channel: "file", max_attempts: 3, code_ttl_seconds: 600 };
  const faulty = { HAI_OWNER_GATE: "off", HAI_OWNER_CHANNEL: "mail", HAI_OWNER_CODE_TTL: "soon" };
  assert.deepEqual(await health(faulty), [usual, Object.keys(faulty)]);
  assert.deepEqual(await health({ HAI_OWNER_CODE_TTL: "1h30m" }), [{ ...usual, code_ttl_seconds: 5400 }, []]);

  machine.configure({ missions: { gate: "nonce" } });
  const ntfy = {
    HAI_OWNER_CHANNEL: "ntfy",
    HAI_OWNER_NTFY_URL: "http://me:word@127.0.0.1:9",
    HAI_OWNER_NTFY_TOPIC: "t",
  };
  assert.deepEqual(await health({ ...ntfy, HAI_OWNER_GATE: "ack", HAI_OWNER_CODE_TTL: "5" }), [
    {
      ...usual,
      channel: "ntfy",
      code_ttl_seconds: 30,
      ntfy_url: "http://127.0.0.1:9",
      ntfy_topic_configured: true,
    },
    ["HAI_OWNER_GATE", "HAI_OWNER_CODE_TTL"],
  ]);
});

Deno.test("the owner's own word at a terminal passes every mode, and settles what an agent had asked", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const environment = environmentOf({ ...machine.env, ...PRESENCE }, machine.home, SYSTEM_CLOCK);
  const journal = new Journal(machine.path(".hail"), SYSTEM_CLOCK);
  const runner = new Runner(environment);
  machine.defer(() => runner.close().finally(() => journal.close()));
  const config = await loadConfig(environment);
  const services = {
    environment,
    config,
    runner,
    journal: () => journal,
    face: "cli",
    warn: assert.fail,
  } as const;
  const { signal } = new AbortController();
  const says = (answer: boolean) => ({
    confirm: (text: string) => Promise.resolve(/> Ship it/.test(text) && answer),
  });
  const step = stepOf(machine);
  const confirm = (answer: boolean) =>
    acceptNextStep({ projectPath: step.project_path, content: step.content }, says(answer), services, signal);

  const owner_code = codeFor(machine, await hai("accept_next_step", step));
  assert.equal((await confirm(true)).owner_gate.gate, "terminal");
  refused(await hai("accept_next_step", { ...step, owner_code }), { detail: "no_pending_challenge" });
  await hai("accept_next_step", step);
  await assert.rejects(confirm(false), /denied/);
  refused(await hai("accept_next_step", step), { status: "denied" });
  assert.deepEqual(codeFiles(machine), []);

  const change = {
    action: "recontract",
    binding: {},
    summary: "Check",
    text: "Ship it",
    needsQuestion: true,
  } as const;
  const needingQuestion = () => throughGate(change, says(true), services, signal, ({ gate }) => gate);
  assert.equal(await needingQuestion(), "terminal");
  machine.configure({ human: { approve_via: ["phone"] } });
  await assert.rejects(needingQuestion(), { code: "owner_channel_unavailable" });
});
