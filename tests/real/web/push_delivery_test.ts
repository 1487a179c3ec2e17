import assert from "node:assert/strict";
import { fastForward, skippingClock } from "../../support/clock.ts";
import { untilDelivered } from "../../support/journal_rows.ts";
import { startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { pairClient } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { startPushService, turnAlertsOn } from "../../support/push_service.ts";
import { endsWith, filesHolding, idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const NEEDS = needs("tmux", "openssl");
const SOON = ["--timeout=30s", "--default=Maybe"];
const status = (status: number, headers = {}) => () => new Response(null, { status, headers });

async function startRinging(machine: Machine) {
  const service = await startPushService(machine);
  const clock = await skippingClock(machine);
  const phone = await pairClient(machine);
  return { service, clock, phone, inbox: await turnAlertsOn(phone, service) };
}

async function alertsOf(machine: Machine) {
  return (await machine.json(["devices"])).map(({ alerts }) => alerts);
}

Deno.test("a push that was accepted delivers a question, and no other does", NEEDS, async (t) => {
  await using machine = new Machine();
  const { service, clock, phone, ...first } = await startRinging(machine);
  let { inbox } = first;
  const tap = async (title: string) => phone.post("answer", { id: await idOf(machine, title), choice: 0 });

  await t.step("it has no agent text, starts the clock, and is not repeated by the next daemon", async () => {
    const asker = startAsking(machine, "Drop the orders table?", ["-m", "It has 4 million rows.", ...SOON]);
    const push = await inbox.next();
    const id = await idOf(machine);
    assert.deepEqual([push.title, push.route, push.ttl], ["An agent has a question", `#/cards/${id}`, 30]);
    assert.doesNotMatch(push.text, /orders|million/);
    await untilDelivered(machine, "Drop the orders table?");
    await machine.ok(["daemon", "restart"]);
    await machine.ok(["human", "notify", "-t", "Migration finished"]);
    assert.equal((await inbox.next()).title, "An agent has a notice for you");
    await tap("Drop the orders table?");
    await endsWith(asker, 0, "Yes\n");
    const ignored = startAsking(machine, "Ignored", ["--timeout=4s", "--default=Maybe"]);
    await inbox.next();
    await untilDelivered(machine, "Ignored");
    clock.advance(5);
    await endsWith(ignored, 0, "Maybe\n");
    assert.equal(inbox.requests, 3);
  });

  await t.step("its text, once turned on, is masked and fits", async () => {
    await phone.post("alerts-text", { isShown: true });
    const token = `ghp_${"a1B2".repeat(9)}`;
    const title = "🦀".repeat(200);
    const body = machine.write("body", `\x1b[31mUse ${token}? ${'👩‍👩‍👧‍👦\u0001"'.repeat(9000)}`);
    const asker = startAsking(machine, title, ["--message-file", body]);
    const push = await inbox.next();
    assert.match(push.title, /^🦀{50}/u);
    assert.match(push.body, /^Use .*👩/);
    assert.ok(!push.text.includes(token));
    await tap(title);
    await endsWith(asker, 0, "Yes\n");
  });

  await t.step("what is temporary is tried again", async () => {
    inbox.replies.push(status(503), status(429, { "retry-after": "1" }));
    const asker = startAsking(machine, "Again");
    assert.equal((await inbox.next()).title, "Again");
    await tap("Again");
    await endsWith(asker, 0, "Yes\n");
    assert.deepEqual([inbox.requests, await alertsOf(machine)], [7, ["on"]]);
  });

  await t.step("a redirect is not followed, and the silence is no timeout", async () => {
    const elsewhere = service.subscribe(inbox.vapidKey);
    inbox.replies.push(status(307, { location: elsewhere.subscription.endpoint }));
    const asker = startAsking(machine, "Moved", SOON);
    await until("the push has failed", async () => (await alertsOf(machine))[0] === "failing");
    await fastForward(clock, endsWith(asker, 1, "", /not delivered/));
    assert.deepEqual([inbox.requests, elsewhere.requests], [8, 0]);
    assert.match(await machine.ok(["devices"]), /alerts fail: .* answers 307, and hail follows no redirect/);
    assert.match((await machine.hail(["human", "doctor"])).stdout, /phone alerts .*Pixel: alerts fail/);
  });

  await t.step("a push whose response never comes delivers nothing, and is not sent again", async () => {
    const response = Promise.withResolvers<Response>();
    inbox.replies.push(() => response.promise);
    const asker = startAsking(machine, "Hung", SOON);
    await until("the service has it", () => inbox.requests === 9);
    await fastForward(clock, endsWith(asker, 1, "", /not delivered/));
    response.resolve(new Response(null, { status: 201 }));
    assert.match(await machine.ok(["devices"]), /did not respond/);
    assert.equal(inbox.requests, 9);
  });

  await t.step("nor is one during which the daemon was killed", async () => {
    const response = Promise.withResolvers<Response>();
    inbox.replies.push(() => response.promise);
    const asker = startAsking(machine, "Killed");
    await until("the service has it", () => inbox.requests === 10);
    Deno.kill(machine.daemons().at(-1)!, "SIGKILL");
    response.resolve(new Response(null, { status: 201 }));
    await machine.ok(["human", "notify", "-t", "After the kill"]);
    assert.equal((await inbox.next()).title, "After the kill");
    await tap("Killed");
    await endsWith(asker, 0, "Yes\n");
  });

  for (const gone of [404, 410]) {
    await t.step(`after ${gone} the subscription is forgotten, and its renewal gets what waits`, async () => {
      inbox.replies.push(status(gone));
      const asker = startAsking(machine, `Gone ${gone}`);
      await until("it is forgotten", async () => !JSON.parse((await phone.post("alerts", {})).text).endpoint);
      inbox = await turnAlertsOn(phone, service, { isRenewal: true });
      assert.equal((await inbox.next()).title, `Gone ${gone}`);
      await tap(`Gone ${gone}`);
      await endsWith(asker, 0, "Yes\n");
    });
  }

  await t.step("only an https endpoint with real keys is taken, and a renewal turns nothing on", async () => {
    const { endpoint, keys } = inbox.subscription;
    for (
      const subscription of [
        { endpoint: endpoint.replace("https", "http"), keys },
        { endpoint: endpoint.replace("//", "//me:secret@"), keys },
        { endpoint, keys: { ...keys, auth: "short" } },
        { endpoint, keys: { ...keys, p256dh: `B${"A".repeat(86)}` } },
        null,
      ]
    ) assert.equal((await phone.post("alerts-on", { subscription })).status, 400);
    await phone.post("alerts-off", {});
    await turnAlertsOn(phone, service, { isRenewal: true });
    assert.deepEqual(await alertsOf(machine), ["off"]);
  });

  await t.step("the key is the owner's alone", () => {
    assert.equal(Deno.statSync(machine.path(".hail/push.key")).mode! & 0o777, 0o600);
    assert.deepEqual(filesHolding(machine, JSON.parse(machine.read(".hail/push.key")).privateKey), [
      ".hail/push.key",
    ]);
  });
});

Deno.test("each device is rung for sessions, approvals and tasks, by presence", NEEDS, async (t) => {
  await using machine = new Machine();
  machine.fake("cat >/dev/null; echo The secret plan", {}, { human: { channel: "auto" } });
  const { service, clock, phone, inbox } = await startRinging(machine);
  const tablet = await pairClient(machine, "Tablet");
  const second = await turnAlertsOn(tablet, service);
  const session = await startSession(machine);
  /** A notice that is rung for shows that all before it has had its turn. */
  async function hasNothingElse() {
    await machine.ok(["human", "notify", "-t", "Fence", "--channel=messenger"]);
    assert.equal((await inbox.next()).title, "An agent has a notice for you");
  }

  await t.step("a session rings only once the person is away, and once each time that it waits", async () => {
    session.begin("Fix it");
    session.send({ waiting: true });
    await hasNothingElse();
    clock.advance(20);
    await hasNothingElse();
    await machine.ok(["human", "away"]);
    const push = await inbox.next();
    assert.deepEqual([push.title, push.route], ["A session needs you", "#/sessions/shop%2Ffix"]);
    session.send({ waiting: false });
    await hasNothingElse();
    session.send({ waiting: true });
    assert.equal((await inbox.next()).title, "A session needs you");
  });

  await t.step("a prepared request rings, unless the person cannot be reached", async () => {
    await machine.ok(["human", "afk"]);
    const server = startMcp(machine, {}, ["--tools", "actions", "--as", "b"]);
    const { data } = await server.call("hail_prepare", { agent: "fake", message: "Delete it" });
    await phone.post("alerts-test", {});
    assert.equal((await inbox.next()).title, "Alerts work");
    await machine.ok(["human", "away"]);
    const push = await inbox.next();
    assert.deepEqual([push.title, push.route], ["A request needs your approval", `#/cards/${data.approval}`]);
  });

  await t.step("an ended task opens its thread", async () => {
    await machine.ok(["send", "fake", "Plan the launch", "--thread", "launch"]);
    const push = await fastForward(clock, inbox.next());
    assert.deepEqual([push.title, push.route], ["A task has ended", "#/threads/launch"]);
    assert.doesNotMatch(push.text, /Plan the|secret/);
  });

  await t.step("with the default channel, the terminal has a head start", async () => {
    session.send({ waiting: false });
    await machine.ok(["human", "here"]);
    machine.fake("true");
    await hasNothingElse();
    session.send({ waiting: true });
    await hasNothingElse();
    clock.advance(15);
    assert.equal((await inbox.next()).title, "A session needs you");
  });

  await t.step("a service that hangs holds up no other device, and a revoked one is forgotten", async () => {
    await until("both have had the same", () => second.pushes.length === inbox.pushes.length - 1);
    const response = Promise.withResolvers<Response>();
    second.replies.push(() => response.promise);
    await hasNothingElse();
    await hasNothingElse();
    assert.match(
      (await machine.hail(["doctor"])).stdout,
      /hail:alerts[^]*Pixel: alerts on[^]*Tablet: alerts on/,
    );
    const { requests } = second;
    await machine.ok(["devices", "revoke", tablet.id]);
    response.resolve(new Response(null, { status: 503 }));
    await hasNothingElse();
    assert.equal(second.requests, requests);
  });
});
