import assert from "node:assert/strict";
import { Bench } from "../../support/discord/bench.ts";
import { CHANNEL, TOKEN } from "../../support/discord/world.ts";
import { Pauses } from "../../support/pauses.ts";
import { until } from "../../support/waiting.ts";

const LEAKS_FAIL = { sanitizeOps: true, sanitizeResources: true };

async function listening(bench: Bench) {
  const message = await bench.send();
  bench.listen();
  await bench.discord.untilHeard();
  return message;
}

function gapsBetween(times: number[]) {
  return times.slice(1).map((time, index) => time - times[index]);
}

/** Discord allows one new session in 5 s, so the cases that need a second one skip the wait. */
function inTurn(name: string, cases: Record<string, (bench: Bench, pauses: Pauses) => Promise<void>>) {
  Deno.test(name, LEAKS_FAIL, async () => {
    for (const [name, run] of Object.entries(cases)) {
      using pauses = new Pauses();
      await using bench = new Bench({}, TOKEN, pauses.clock);
      await run(bench, pauses).catch((cause) => Promise.reject(new Error(name, { cause })));
    }
  });
}

/** Runs cases that wait in real time side by side. */
function together(name: string, cases: Record<string, (bench: Bench) => Promise<void>>) {
  Deno.test(name, LEAKS_FAIL, async () => {
    const outcomes = await Promise.allSettled(
      Object.entries(cases).map(async ([name, run]) => {
        await using bench = new Bench();
        await run(bench).catch((cause) => Promise.reject(new Error(name, { cause })));
      }),
    );
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  });
}

function resumesAfter(interrupt: (gateway: Bench["discord"]["gateway"]) => unknown) {
  return async (bench: Bench) => {
    const { discord, discord: { gateway } } = bench;
    gateway.heartbeatMs = 700;
    const message = await listening(bench);
    await interrupt(gateway);
    await until("the session is resumed", () => gateway.resumes.length);
    await discord.tap(message, "No");
    assert.deepEqual(bench.reactions, [{ choice: 1 }]);
    assert.equal(gateway.identifies.length, 1);
    assert.equal(bench.problem, undefined);
  };
}

together("a broken connection is resumed, which costs no login", {
  ...Object.fromEntries(
    [4000, 4001, 4002, 4005, 4008].map((code) => [code, resumesAfter((gateway) => gateway.closeAll(code))]),
  ),
  "a request to reconnect": resumesAfter((gateway) => gateway.sendToAll(7)),
  "a heartbeat that is not acknowledged": resumesAfter(async (gateway) => {
    gateway.acknowledgesHeartbeats = false;
    await until("a second connection", () => gateway.connections.length === 2);
    gateway.acknowledgesHeartbeats = true;
  }),
});

Deno.test("an outage is reported and waited out ever longer, and loses no answer", LEAKS_FAIL, async () => {
  using pauses = new Pauses();
  await using bench = new Bench({}, TOKEN, pauses.clock);
  const { discord, discord: { gateway } } = bench;
  const message = await listening(bench);
  gateway.state = "down";
  gateway.closeAll(4000);
  discord.startTap(message, "Yes");
  discord.write("during the outage");

  await pauses.skipUntil("three tries have failed", () => gateway.connections.length === 4);
  assert.match(bench.problem!, /gateway keeps failing/);
  gateway.state = "up";
  await pauses.skipUntil("the answers are heard", () => bench.reactions.length && bench.typed.length);
  const gaps = gapsBetween(gateway.connections.slice(1));
  assert.ok(gaps[0] >= 500 && gaps[1] >= 1000 && gaps[2] >= 2000, String(gaps));
  assert.equal(bench.problem, undefined);
  assert.equal(gateway.identifies.length, 1);
});

Deno.test("a session outlives the listener, and nothing is heard twice", LEAKS_FAIL, async () => {
  await using bench = new Bench();
  const { discord } = bench;
  const message = await listening(bench);
  await discord.tap(message, "Yes");
  discord.write("one");
  await until("it is read", () => bench.typed.length);
  await bench.stop();
  await until("the socket is closed", () => !discord.gateway.sockets.size);

  discord.write("two");
  bench.listen();
  await discord.untilHeard();
  discord.write("three");
  await until("the last is read", () => bench.typed.at(-1)?.text === "three");
  assert.deepEqual(bench.typed.map(({ text }) => text), ["one", "two", "three"]);
  assert.deepEqual(bench.reactions, [{ choice: 0 }]);
  assert.equal(discord.gateway.identifies.length, 1);
});

function startsAnewAfter(end: (gateway: Bench["discord"]["gateway"]) => void) {
  return async (bench: Bench, pauses: Pauses) => {
    const { discord, discord: { gateway } } = bench;
    discord.write("before any question");
    const message = await listening(bench);
    await until("the history has been read", () => discord.count("GET /channels/*/messages"));
    end(gateway);
    discord.write("between the sessions", { replyTo: message });
    await pauses.skipUntil("the reply is read", () => bench.typed.length);
    assert.deepEqual(bench.typed.map(({ text, replyTo }) => [text, replyTo]), [[
      "between the sessions",
      message.id,
    ]]);
    assert.equal(gateway.identifies.length, 2);
  };
}

inTurn("new sessions are opened when needed, and rationed across restarts", {
  4007: startsAnewAfter((gateway) => gateway.closeAll(4007)),
  4009: startsAnewAfter((gateway) => gateway.closeAll(4009)),
  "a session that has lapsed": startsAnewAfter((gateway) => {
    gateway.expireSessions();
    gateway.closeAll(4000);
  }),

  async "the gaps grow, and the last login is never used"(bench, pauses) {
    const { gateway } = bench.discord;
    gateway.identifiesLeft = 4;
    gateway.failsIdentifyWith = "invalid session";
    for (const count of [1, 2, 3]) {
      bench.listen();
      await pauses.skipUntil(`login ${count}`, () => gateway.identifies.length === count);
      await bench.stop();
    }
    bench.listen();
    await until("it gives up", () => bench.problem?.includes("used up the day's logins"));
    const gaps = gapsBetween(gateway.identifies);
    assert.ok(gaps.length === 2 && gaps[0] >= 5000 && gaps[1] >= 10_000, String(gaps));
  },

  async "hail's own count holds when Discord's lags"(bench) {
    const { gateway } = bench.discord;
    gateway.identifiesLeft = 2;
    await listening(bench);
    await bench.stop();
    gateway.identifiesLeft = 2;
    gateway.expireSessions();
    bench.listen();
    await until("it gives up", () => bench.problem?.includes("used up the day's logins"));
    assert.equal(gateway.identifies.length, 1);
  },
});

together(
  "a refusal that no retry can mend is reported, and not tried again",
  Object.fromEntries(
    Object.entries({ 4004: /token/, 4010: /Update hail/, 4011: /too many servers/, 4013: /Update hail/ }).map(
      (
        [code, advice],
      ) => [`${code} is final`, async (bench: Bench) => {
        bench.discord.gateway.failsIdentifyWith = Number(code);
        bench.listen();
        assert.match(await until("it is reported", () => bench.problem), advice);
        await assert.rejects(until("another try", () => bench.discord.count("GET /gateway/bot") > 1, 2000));
      }],
    ),
  ),
);

Deno.test(
  "the content intent is asked for only when set, and its refusal is explained",
  LEAKS_FAIL,
  async () => {
    await using plain = new Bench({ channelId: CHANNEL });
    await listening(plain);
    assert.equal(plain.discord.gateway.intents, 512 | 1024 | 4096 | 8192);

    await using bench = new Bench({ channelId: CHANNEL, hasContentIntent: true });
    bench.listen();
    assert.match(await until("it is reported", () => bench.problem), /Message Content intent/);
  },
);

Deno.test("listening ends at once, whatever it is waiting for", LEAKS_FAIL, async () => {
  const stages: ((bench: Bench) => () => unknown)[] = [
    ({ discord }) => (discord.fail("GET /gateway/bot", "hang"), () => discord.count("GET /gateway/bot")),
    ({ discord: { gateway } }) => (gateway.state = "stalled", () => gateway.connections.length),
    ({ discord: { gateway } }) => (gateway.state = "silent", () => gateway.sockets.size),
    (bench) => (bench.discord.gateway.state = "down", () => bench.problem),
    (
      { discord },
    ) => (discord.fail("GET /channels/*/messages", "hang"), () => discord.count("GET /channels/*/messages")),
  ];
  for (const stage of stages) {
    await using bench = new Bench();
    await bench.send();
    const isReached = stage(bench);
    bench.listen();
    await until(String(stage), isReached);
    const startedAt = Date.now();
    await bench.stop();
    assert.ok(Date.now() - startedAt < 2000, String(stage));
    await until("the socket is closed", () => !bench.discord.gateway.sockets.size);
  }
});

Deno.test("a failing journal is reported, and listening goes on", LEAKS_FAIL, async () => {
  await using bench = new Bench();
  const message = await listening(bench);
  const { react } = bench;
  bench.react = () => assert.fail("the disk is full");
  bench.discord.startTap(message, "Yes");
  await until("it is reported", () => bench.problems.includes("the disk is full"));
  bench.react = react;
  await until("the session is resumed", () => bench.discord.gateway.resumes.length);
  await bench.discord.tap(message, "No");
  assert.deepEqual(bench.reactions.at(-1), { choice: 1 });
  assert.equal(bench.problem, undefined);
});
