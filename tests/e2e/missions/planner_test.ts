import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";

type Hai = ReturnType<typeof startMissions>;

const ANSWERS = { day: "Monday", loop_closed: true, clearer: "the lexer", agency_gained: "bisecting" };

const ids = ({ active }) => active.map(({ id }) => id);

async function assertRefused(hai: Hai, error: string, tool: string, input: object, message = /./) {
  const result = await hai(tool, input);
  assert.deepEqual([result.ok, result.error], [false, error], JSON.stringify({ tool, input, result }));
  assert.match(result.message, message);
  return result;
}

async function openWithLeases(hai: Hai, count: number) {
  const { mission_id } = await hai("open_mission", {
    objective: "Fix the parser",
    artifact: "a patch",
    done_criteria: [{ description: "It parses" }],
    owner: "sam",
    constraints: { max_parallel_sessions: count },
  });
  const purpose = { agent_identity: "a", role: "r", contribution: "c", expected_result: "e" };
  const asked = { ...purpose, mission_id, contract_version: 1, duration_minutes: 5, criterion_ids: ["dc-1"] };
  const leases: string[] = [];
  while (leases.length < count) leases.push((await hai("authorize_session", asked)).session_id);
  return { mission_id, leases };
}

Deno.test("a third lane is refused until one is dropped, and the focus then passes on", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  await hai("set_focus", { focus_id: "a", label: "First", project_path: "~/tools" });
  await hai("set_focus", { focus_id: "b" });
  const full = await assertRefused(hai, "max_active_lanes", "set_focus", { focus_id: "c" }, /hai_drop_focus/);
  assert.deepEqual(ids(full), ["a", "b"]);
  await assertRefused(hai, "invalid_args", "drop_focus", { focus_id: "c" }, /no active lane is called "c"/);
  await assertRefused(hai, "invalid_args", "set_focus", { focus_id: " " });
  await assertRefused(hai, "missing_project", "set_focus", { focus_id: "a", project_path: "~/none" });

  const dropped = await hai("drop_focus", { focus_id: "b" });
  assert.equal(dropped.focus_id, "a");
  assert.partialDeepStrictEqual(dropped.active, [{ label: "First", project_path: machine.path("tools") }]);
  assert.deepEqual(ids(await hai("set_focus", { focus_id: "c" })), ["a", "c"]);
  assert.equal((await hai("drop_focus", { focus_id: "a" })).focus_id, "c");
  assert.deepEqual(await hai("drop_focus", { focus_id: "c" }), {
    ok: true,
    focus_id: null,
    active: [],
    active_count: 0,
  });
});

Deno.test("of eight servers that race to open a lane, two succeed, and both lanes are kept", async () => {
  await using machine = new Machine();
  const servers = Array.from({ length: 8 }, () => startMissions(machine));
  await Promise.all(servers.map((hai) => hai("read_inbox")));
  const results = await Promise.all(servers.map((hai, i) => hai("set_focus", { focus_id: `lane-${i}` })));
  const winners = results.filter(({ ok }) => ok).map(({ focus_id }) => focus_id).sort();
  assert.equal(results.filter(({ error }) => error === "max_active_lanes").length, 6);
  assert.deepEqual(ids(await servers[0]("status")).sort(), winners);

  const drops = await Promise.all(servers.map((hai, i) => hai("drop_focus", { focus_id: winners[i % 2] })));
  assert.equal(drops.filter(({ ok }) => ok).length, 2);
  assert.equal((await servers[0]("status")).active_count, 0);
});

Deno.test("the inbox lists notes, parked items and intakes, newest first and in bounded pages", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const { mission_id, leases: [origin_session_id] } = await openWithLeases(hai, 1);
  await hai("park_item", {
    idea: "Cache",
    trigger_event: "t",
    rationale: "Later",
    mission_id,
    origin_session_id,
  });
  machine.query(
    "UPDATE mission_parked_items SET body = json_set(body, '$.parked_at', '2020-01-01T00:00:00Z')",
  );
  const { intake_id } = await hai("intake", { raw: " So much\n" });
  await hai("distill", { intake_id, decision: "Old", next_step: "Old" });
  await hai("distill", { intake_id, decision: "Parser", next_step: "Test", parklist: ["Logo", " "] });
  const { path } = await hai("park", { text: "😀".repeat(1500), tags: ["long"] });

  const { items, total, next_offset } = await hai("read_inbox");
  assert.deepEqual([total, next_offset], [4, null]);
  assert.partialDeepStrictEqual(items, [
    { kind: "note", text: `${"😀".repeat(999)}…`, truncated: true, tags: ["long"] },
    { kind: "note", text: "Logo", truncated: false, tags: ["distilled", intake_id] },
    { kind: "intake", id: intake_id, text: " So much\n", decision: "Parser", next_step: "Test" },
    { kind: "parked_item", at: "2020-01-01T00:00:00Z", text: "Cache", rationale: "Later", mission_id },
  ]);
  assert.equal(path, `${machine.path(".hail/hail.db")}#note/${items[0].id}`);
  const page = await hai("read_inbox", { limit: 2, offset: 1 });
  assert.deepEqual([page.items, page.next_offset], [items.slice(1, 3), 3]);
  assert.deepEqual((await hai("read_inbox", { kind: "intake" })).items, [items[2]]);
  assert.equal((await hai("read_inbox", { limit: 1, max_chars: 1500 })).items[0].truncated, false);
  await assertRefused(hai, "invalid_args", "read_inbox", { limit: 101 }, /limit/);
});

Deno.test("a refused note, intake or distillation stores nothing", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const { intake_id } = await hai("intake", { raw: "x" });
  const good = { intake_id, decision: "d", next_step: "n", parklist: ["p"] };
  await assertRefused(hai, "invalid_args", "park", { text: "\n" }, /text is blank/);
  await assertRefused(hai, "invalid_args", "intake", { raw: " " }, /raw is blank/);
  await assertRefused(hai, "invalid_args", "distill", { ...good, intake_id: "../x" }, /no intake/);
  await assertRefused(hai, "invalid_args", "distill", { ...good, decision: "" }, /decision is blank/);
  await assertRefused(hai, "invalid_args", "distill", { ...good, next_step: "a\nb" }, /several lines/);
  await assertRefused(hai, "invalid_args", "stop", { ...ANSWERS, day: "" }, /day is blank/);
  assert.deepEqual(machine.query("SELECT kind FROM planner_records"), [{ kind: "intake" }]);
});

Deno.test("status shows the mission with its leases, which the day's stop ends while the mission stays", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  assert.partialDeepStrictEqual(await hai("status"), { mission: null, leases: [] });
  const { mission_id, leases } = await openWithLeases(hai, 3);
  machine.query(
    "UPDATE mission_leases SET body = json_set(body, '$.expires_at', '2020-01-01T00:00:00Z') WHERE id = ?",
    leases.shift()!,
  );
  const events = machine.query("SELECT id FROM mission_events");
  const status = await hai("status");
  assert.partialDeepStrictEqual(status.mission, {
    mission_id,
    contract_version: 1,
    objective: "Fix the parser",
  });
  assert.deepEqual(status.leases.map(({ session_id }) => session_id), leases);
  assert.deepEqual(machine.query("SELECT id FROM mission_events"), events);

  assert.partialDeepStrictEqual(await hai("stop", ANSWERS), {
    paused_mission: mission_id,
    revoked_sessions: leases,
  });
  for (const session_id of leases) await assertRefused(hai, "lease_revoked", "get_contract", { session_id });
  const after = await hai("status");
  assert.deepEqual([after.mission.mission_id, after.leases], [mission_id, []]);

  machine.query("UPDATE mission_contracts SET body = json_set(body, '$.objective', 'Anything')");
  assert.deepEqual((await hai("status")).mission, {
    mission_id,
    contract_version: 1,
    error: "contract_altered",
  });
});

Deno.test("focus, inbox and stop are audited without their text, and secrets are stored masked", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  const text = "private sk-abcdefghijklmnopqrstuvwx";
  machine.write("p/Projek-Managment/BRIEFING.md", text);
  await hai("set_focus", { focus_id: "private", label: text });
  await hai("park", { text, tags: [text] });
  const { intake_id } = await hai("intake", { raw: text });
  await hai("distill", { intake_id, decision: text, next_step: text });
  await hai("checkpoint", { note: text, project_path: "p", resume_context: { goal: [text] } });
  await hai("skill_log", { skill_id: "git", level: 1, evidence: text });
  await hai("drop_focus", { focus_id: "private" });
  await hai("stop", {
    day: text,
    loop_closed: false,
    clearer: text,
    agency_gained: text,
    manual_practice: [text],
  });

  const events = machine.query("SELECT body FROM mission_events ORDER BY seq").map(({ body }) =>
    String(body)
  );
  assert.deepEqual(events.map((body) => JSON.parse(body).event_type), [
    "focus_set",
    "note_parked",
    "intake_captured",
    "intake_distilled",
    "checkpoint_made",
    "focus_dropped",
    "day_stopped",
  ]);
  assert.doesNotMatch(events.join(), /private/);
  const records = JSON.stringify(machine.query("SELECT body FROM planner_records"));
  assert.match(records, /private \[redacted\]/);
  assert.doesNotMatch(records, /sk-abc/);
});

Deno.test("checkpoints of one second are all kept, and recovery gives a bounded packet and restores nothing", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  await hai("set_focus", { focus_id: "a" });
  assert.partialDeepStrictEqual(await hai("recover"), { mode: "no_checkpoint", focus_id: "a" });
  const quick = await Promise.all([0, 1, 2, 3, 4].map((i) => hai("checkpoint", { note: `note ${i}` })));
  for (const [i, { checkpoint_id }] of quick.entries()) {
    assert.equal((await hai("recover", { checkpoint_id })).meta.note, `note ${i}`);
  }

  const { mission_id } = await openWithLeases(hai, 1);
  machine.write("p/Projek-Managment/NEXT_STEP.md", "Write the test");
  machine.write("p/Projek-Managment/BRIEFING.md", "b".repeat(50_000));
  Deno.symlinkSync(machine.write("secret", "outside"), machine.path("p/Projek-Managment/PROJECT_STATE.md"));
  const resume_context = { tried: ["a", "b"], next: "c" };
  const { checkpoint_id, meta } = await hai("checkpoint", { project_path: "p", resume_context });
  assert.deepEqual(Object.keys(meta.artifacts), ["BRIEFING.md", "NEXT_STEP.md"]);
  machine.write("p/Projek-Managment/NEXT_STEP.md", "Something else");
  await hai("drop_focus", { focus_id: "a" });

  const recovered = await hai("recover");
  assert.partialDeepStrictEqual(recovered, { checkpoint_id, snapshot_active: { focus_id: "a" } });
  assert.deepEqual(recovered.resume_packet, {
    resume_context,
    mission: { mission_id, contract_version: 1 },
    artifacts: {
      "BRIEFING.md": { content: `${"b".repeat(3999)}…`, truncated: true },
      "NEXT_STEP.md": { content: "Write the test", truncated: false },
    },
  });
  assert.equal(machine.read("p/Projek-Managment/NEXT_STEP.md"), "Something else");
  assert.equal((await hai("status")).focus_id, null);
});

Deno.test("a checkpoint that is refused leaves none, and an id is never a path", async () => {
  await using machine = new Machine();
  const hai = startMissions(machine);
  Deno.mkdirSync(machine.path("leaky"));
  Deno.symlinkSync(machine.path("tools"), machine.path("leaky/Projek-Managment"));
  for (const tool of ["checkpoint", "health", "status"]) {
    await assertRefused(hai, "missing_project", tool, { project_path: "none" });
    await assertRefused(hai, "path_outside_root", tool, { project_path: "leaky" });
    await assertRefused(hai, "invalid_args", tool, { project_path: " " });
  }
  await assertRefused(hai, "invalid_args", "checkpoint", { resume_context: { a: "x".repeat(8000) } }, /8000/);
  await assertRefused(hai, "invalid_args", "recover", { checkpoint_id: "../.." }, /no checkpoint/);
  assert.equal((await hai("recover")).mode, "no_checkpoint");
});

Deno.test("health names each setting that it could not use", async () => {
  await using machine = new Machine();
  assert.equal((await startMissions(machine)("health")).config_warnings, undefined);
  const env = {
    HAI_SKILL_FRESH_DAYS: "soon",
    HAI_SKILL_STALE_DAYS: "7",
    HAI_GIT_HYGIENE: "x",
    HAI_OWNER_GATE: "y",
  };
  const hai = startMissions(machine, env);
  const { config_warnings, hai_home } = await hai("health");
  assert.deepEqual(config_warnings.map((text) => /HAI_\w+/.exec(text)![0]).sort(), Object.keys(env).sort());
  assert.equal(hai_home, machine.path(".hail"));
  assert.partialDeepStrictEqual(await hai("skill_status"), { fresh_days: 14, stale_days: 30 });
});

Deno.test("health reports a journal that cannot be opened", async () => {
  await using machine = new Machine();
  const health = await startMissions(machine, { HAIL_HOME: machine.write("a-file", "") })("health");
  assert.equal(health.hai_home_writable, false);
  assert.match(health.config_warnings[0], /cannot use the journal/);
});
