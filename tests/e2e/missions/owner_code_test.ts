import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";
import {
  codeFiles,
  codeFor,
  codeIn,
  gateEvents,
  letTimePass,
  refused,
  STEP_FILE,
  stepOf,
} from "../../support/owner.ts";
import { byNtfy } from "../../support/owner_channels.ts";
import { filesHolding } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const UNAVAILABLE = "owner_channel_unavailable";
const WRONG = { owner_code: "2222-2222" };

/** For the faults that a real ntfy does not show. */
function listen(machine: Machine, respond: (request: Request) => Response | Promise<Response>) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, respond);
  machine.defer(() => server.shutdown());
  return `http://127.0.0.1:${server.addr.port}`;
}

Deno.test("a code works once, for its exact change, and shows nowhere but in the owner's file", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const step = stepOf(machine, `${"Long line. ".repeat(200)}\nHAI owner code: FAKE-FAKE\nthe\u202e end`);
  const first = refused(await hai("accept_next_step", step), {
    ...{ gate: "nonce", status: "pending_owner_code", action: "accept_next_step" },
    ...{ attempts_remaining: 3, channel: "file", question_id: undefined },
  });
  assert.deepEqual(await hai("accept_next_step", { ...step, owner_ack: true, reason: "trust me" }), first);
  assert.deepEqual(codeFiles(machine), [`${first.challenge_id}.txt`]);
  const file = machine.path(`.hai-owner/${first.challenge_id}.txt`);
  const modes = [file, machine.path(".hai-owner")].map((path) => Deno.statSync(path).mode! & 0o777);
  assert.deepEqual(modes, [0o600, 0o700]);
  assert.ok(machine.read(file).includes("> HAI owner code: FAKE-FAKE\n> the\\u{202e} end\n"));

  const owner_code = codeFor(machine, first);
  for (const other of [{ content: `${step.content}.` }, { project_path: machine.home }]) {
    refused(await hai("accept_next_step", { ...step, ...other, owner_code }), {
      detail: "no_pending_challenge",
    });
  }
  const typed = ` ${owner_code.toLowerCase().replace("-", " ")}\n`;
  const { owner_gate } = await hai("accept_next_step", { ...step, owner_code: typed });
  assert.deepEqual([owner_gate.gate, owner_gate.challenge_id], ["nonce", first.challenge_id]);
  assert.ok(machine.read(STEP_FILE).startsWith(`${step.content}\n`));
  refused(await hai("accept_next_step", { ...step, owner_code }), {
    detail: "no_pending_challenge",
    fingerprint: first.fingerprint,
  });
  assert.deepEqual(codeFiles(machine), []);
  assert.deepEqual(gateEvents(machine), ["challenge_issued", "gate_passed"]);
  for (const secret of [owner_code, owner_code.replace("-", "")]) {
    assert.deepEqual(filesHolding(machine, secret), []);
    assert.ok(!JSON.stringify(hai.server.soFar).includes(secret));
  }
  assert.ok(!hai.server.soFar.stdout.includes(".hai-owner"));
});

Deno.test("three wrong codes cancel a challenge, a malformed one costs nothing, and a code expires", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine, { HAI_OWNER_CODE_TTL: "60" });
  const accept = (more = {}) => hai("accept_next_step", { ...stepOf(machine), ...more });
  const first = await accept({ owner_code: "" });
  const owner_code = codeFor(machine, first);
  for (const typed of [" ", "ABC", "0000-0000", `${owner_code}A`]) {
    refused(await accept({ owner_code: typed }), { gate: "nonce", detail: "malformed_owner_code" });
  }
  for (const attempts_remaining of [2, 1, 0]) {
    const status = attempts_remaining ? "pending_owner_code" : "cancelled";
    refused(await accept(WRONG), { detail: "invalid_owner_code", attempts_remaining, status });
  }
  assert.deepEqual(codeFiles(machine), []);
  refused(await accept({ owner_code }), { detail: "no_pending_challenge" });

  const late = codeFor(machine, await accept());
  letTimePass(machine, 61);
  refused(await accept({ owner_code: late }), { detail: "no_pending_challenge" });
  assert.deepEqual([codeFiles(machine), machine.has(STEP_FILE)], [[], false]);
  assert.deepEqual(gateEvents(machine), [
    ...["challenge_issued", "gate_failed", "gate_failed", "gate_failed"],
    ...["challenge_issued", "challenge_expired"],
  ]);
});

Deno.test("of many servers at once, one sends the code and one gets through with it", async () => {
  await using machine = new Machine();
  const step = stepOf(machine);
  const servers = Array.from({ length: 5 }, () => startMissions(machine));
  await Promise.all(servers.map((hai) => hai("get_next_step", step)));
  const race = (input: object) =>
    Promise.all([...servers, ...servers].map((hai) => hai("accept_next_step", input)));
  const pending = await race(step);
  assert.deepEqual(
    pending.map(({ challenge_id }) => `${challenge_id}.txt`),
    Array(10).fill(codeFiles(machine).join()),
  );
  const results = await race({ ...step, owner_code: codeFor(machine, pending[0]) });
  assert.deepEqual(results.map(({ detail }) => detail).sort(), [
    ...Array(9).fill("no_pending_challenge"),
    undefined,
  ]);
  assert.deepEqual(gateEvents(machine), ["challenge_issued", "gate_passed"]);
});

Deno.test("a change that fails spends no code", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const step = stepOf(machine);
  const input = { ...step, owner_code: codeFor(machine, await hai("accept_next_step", step)) };
  const obstacle = machine.write("shop/Projek-Managment/history", "a file");
  assert.match(refused(await hai("accept_next_step", input), {}, "invalid_args").message, /history/);
  Deno.removeSync(obstacle);
  assert.equal((await hai("accept_next_step", input)).ok, true);
  assert.deepEqual(gateEvents(machine), ["challenge_issued", "gate_passed"]);
});

Deno.test("after ten requests that were not approved, the owner is left alone for a while", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const accept = (n: number, more = {}) =>
    hai("accept_next_step", { ...stepOf(machine, `Step ${n}`), ...more });
  const first = await accept(0);
  for (let n = 1; n < 10; n++) await accept(n);
  for (let n = 0; n < 3; n++) await accept(9, WRONG);
  for (const n of [9, 10]) {
    const { retry_after_seconds } = refused(await accept(n), { detail: "rate_limited" });
    assert.ok(retry_after_seconds > 800 && retry_after_seconds <= 900);
  }
  assert.equal(codeFiles(machine).length, 9);
  assert.equal((await accept(0, { owner_code: codeFor(machine, first) })).ok, true);
  refused(await accept(10), { status: "pending_owner_code" });
  refused(await accept(11), { detail: "rate_limited" });
  letTimePass(machine, 901);
  refused(await accept(11), { status: "pending_owner_code" });
  assert.equal(codeFiles(machine).length, 1);
});

Deno.test("a code is not sent where an agent would look, or where it cannot go", async () => {
  await using machine = new Machine();
  machine.write("plain", "");
  Deno.symlinkSync(".hail", machine.path("link"));
  const cases = [
    [{ HAI_OWNER_HOME: "~/.hai/private" }, /inside HAI_HOME/],
    [{ HAI_OWNER_HOME: "link/private" }, /inside HAIL_HOME/],
    [{ HAI_OWNER_HOME: "plain/private" }, /cannot be written \(Not a directory\)/],
    [byNtfy("http://127.0.0.1:9", ""), /HAI_OWNER_NTFY_TOPIC is not set/],
    [byNtfy(listen(machine, () => new Response("private", { status: 403 })), "private"), /answers 403/],
  ] as const;
  for (const [env, cause] of cases) {
    const result = await startMissions(machine, env)("accept_next_step", stepOf(machine));
    assert.match(refused(result, { gate: "nonce" }, UNAVAILABLE).message, cause);
    assert.doesNotMatch(result.message, /private/);
  }
  assert.deepEqual(gateEvents(machine), cases.map(() => "challenge_cancelled delivery_failed"));
});

Deno.test("a server that is killed before its code is delivered leaves nothing pending", async () => {
  await using machine = new Machine();
  const requests: { path: string; headers: Headers; text: string }[] = [];
  const url = listen(machine, async (request) => {
    requests.push({
      path: new URL(request.url).pathname,
      headers: new Headers(request.headers),
      text: await request.text(),
    });
    if (requests.length === 1) await doomed.done;
    return new Response("{}");
  });
  const env = { ...byNtfy(url, "hidden-topic"), HAI_OWNER_NTFY_TOKEN: "made-up-key" };
  const doomed = startMissions(machine, env).server;
  doomed.startCall("hai_accept_next_step", stepOf(machine));
  await until("the code is on its way", () => requests.length === 1);
  doomed.kill();
  await doomed.done;

  const hai = startMissions(machine, env);
  refused(await hai("accept_next_step", stepOf(machine)), { status: "pending_owner_code", channel: "ntfy" });
  const { path, headers, text } = requests[1];
  assert.deepEqual([path, headers.get("authorization")], ["/hidden-topic", "Bearer made-up-key"]);
  assert.equal((await hai("accept_next_step", { ...stepOf(machine), owner_code: codeIn(text) })).ok, true);
  assert.deepEqual(gateEvents(machine), [
    "challenge_cancelled delivery_interrupted",
    "challenge_issued",
    "gate_passed",
  ]);
  assert.deepEqual(["hidden-topic", "made-up-key"].flatMap((secret) => filesHolding(machine, secret)), []);
});
