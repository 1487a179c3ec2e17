import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";

const ago = (seconds: number) => new Date(Date.now() - seconds * 1000).toISOString();
const daysAgo = (days: number) => ago(days * 86_400 + 60);

Deno.test("a source is fresh up to the age that the caller allows, and is never opened", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine, { TZ: "Asia/Kolkata" });
  const check = (more: object) => hai("check_source_freshness", { source: "/no/such/file", ...more });
  assert.partialDeepStrictEqual(await check({ observed_at: ago(3600) }), {
    status: "fresh",
    required_action: "continue",
  });
  const stale = await check({ observed_at: ago(3600), max_age_seconds: 3000 });
  assert.partialDeepStrictEqual(stale, {
    status: "stale",
    required_action: "observe_again",
    source_verified: false,
  });
  assert.ok(stale.age_seconds >= 3600 && stale.age_seconds < 3700);
  assert.partialDeepStrictEqual(await check({}), { status: "unknown", age_seconds: null });
  for (const observed_at of ["2020-01-02T05:30", "2020-01-02T01:00:00+0100", "2020-01-02 00:00:00.5Z"]) {
    assert.equal((await check({ observed_at })).observed_at, "2020-01-02T00:00:00Z");
  }
  const bad = ["yesterday", "2020-02-30", "2020-13-01", "2020-01-01T25:00", ago(-3600)];
  for (
    const input of [...bad.map((observed_at) => ({ observed_at })), { source: " " }, { max_age_seconds: -1 }]
  ) {
    assert.equal((await check(input)).error, "invalid_args", JSON.stringify(input));
  }
  assert.ok(!machine.has(".hail/hail.db"));
});

Deno.test("only equal attempts at the end count as repeats", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  async function check(attempts: string[], threshold?: number) {
    const listed = attempts.map((text) => text.split(":")).map(([action, outcome]) => ({ action, outcome }));
    const { trailing_repeats, status, error } = await hai("check_retry", { attempts: listed, threshold });
    return error ?? `${trailing_repeats} ${status}`;
  }
  assert.equal(await check([]), "0 clear");
  assert.equal(await check(["make", "make", "make", "edit"]), "1 clear");
  assert.equal(await check(["make:3 errors", "make:2 errors", "make:2 errors"]), "2 clear");
  assert.equal(
    await check(["edit", "make  all:failed", " make all:failed", "make all:failed"]),
    "3 repeating",
  );
  assert.equal(await check(["make", "make"], 2), "2 repeating");
  assert.equal(await check(["make"], 1), "invalid_args");
});

Deno.test("skills rank stale, aging, never, fresh, by their newest entry and the settings", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const log = (skill_id: string, level: number, days: number) =>
    hai("skill_log", { skill_id, level, evidence: `${days} days ago`, practiced_at: daysAgo(days) });
  const days = { "a.fresh": 14, "b.aging": 15, "c.aging": 30, "d.stale": 31 };
  for (const [id, age] of Object.entries(days)) await log(id, 3, age);
  await log("e.never", 0, 400);
  assert.partialDeepStrictEqual((await log("a.fresh", 1, 90)).skill, {
    level: 3,
    status: "fresh",
    entry_count: 2,
  });

  const ranking = async (server = hai) =>
    (await server("skill_status")).skills.map(({ skill_id, status }) => `${skill_id[0]} ${status}`).join(
      ", ",
    );
  assert.equal(await ranking(), "d stale, c aging, b aging, e never, a fresh");
  assert.equal(
    await ranking(startMissions(machine, { HAI_SKILL_FRESH_DAYS: "2", HAI_SKILL_STALE_DAYS: "14" })),
    "d stale, c stale, b stale, a aging, e never",
  );
  await hai("skill_log", { skill_id: "a.fresh", level: 4, evidence: "today" });
  const { skill, history } = await hai("skill_status", { skill_id: "a.fresh" });
  assert.partialDeepStrictEqual(skill, { level: 4, days_since: 0 });
  assert.deepEqual(history.map(({ evidence }) => evidence), ["today", "14 days ago", "90 days ago"]);
});

Deno.test("a skill needs a dotted id, a level from 0 to 5, evidence, and a date that has come", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const faults = [
    ...["Git", "../x", "a..b", "a.", "", "a".repeat(129)].map((skill_id) => ({ skill_id })),
    ...[-1, 6, 1.5, "2", true].map((level) => ({ level })),
    { evidence: " " },
    { practiced_at: daysAgo(-2) },
  ];
  for (const fault of faults) {
    const { error } = await hai("skill_log", { skill_id: "git.commit", level: 2, evidence: "e", ...fault });
    assert.equal(error, "invalid_args", JSON.stringify(fault));
  }
  assert.equal((await hai("skill_status", { skill_id: "git.commit" })).error, "invalid_args");
  assert.deepEqual((await hai("skill_status")).skills, []);
});
