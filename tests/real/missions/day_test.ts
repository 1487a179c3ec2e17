import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { Machine } from "../../support/machine.ts";
import { Diary, listTools, liveTheDay, NEWER_TOOLS, startHaiMcp } from "../../support/mission_day.ts";
import { journalRows, verifyJournal } from "../../support/mission_journal.ts";
import { startMissions } from "../../support/missions.ts";
import { needs } from "../../support/programs.ts";

/** The fields of results that differ on purpose, as `tool.field`. The docs give the reasons. */
const DIFFERENT_FIELDS = [
  "health.server",
  "health.version",
  "health.owner_gate.owner_home",
  "status.mission",
  "status.leases",
  "recover.resume_packet",
  "bind_project.owner_gate",
  "read_artifacts.artifacts.NEXT_STEP.md.chars",
];

/** An accepted step's footer names the program, and hail puts no words there that the owner did not see. */
const FOOTER = /^(_Accepted via|- reason:) .*/gm;

const ADDED_TOOLS = ["drop_focus", "read_inbox", "release_session", "renew_session"];

/** Optional, all of them. */
const ADDED_ARGUMENTS = {
  checkpoint: ["resume_context"],
  open_mission: ["git_hygiene", "owner_ack", "owner_code", "reason"],
  mission_start: ["git_hygiene", "owner_ack", "owner_code", "reason"],
  authorize_session: ["git_hygiene"],
  bind_project: ["owner_code"],
  close_mission: ["from"],
  proof: ["from"],
};

const WORDING = /\.(message|next_action|issues\.\d+)$|^(check_activity|drift_check)\.reason$/;
const GENERATED = /\b[MSPICA]-\d{8}T\d{6}-[0-9a-f]{8}\b|^\d{8}T\d{6}$/g;
/** Evidence is hashed by its content alone, so those hashes must agree. */
const HASH_OF_IDS = /\.(contract_hash|fingerprint)$/;

/** The results without what must differ. Ids and hashes become numbers, so that equal ones stay equal. */
function comparable({ entries, machine }: Diary, dropped: Set<string>) {
  const seen: string[] = [];
  const numbered = (text: string) =>
    `<${text[0]} ${seen.includes(text) ? seen.indexOf(text) : seen.push(text) - 1}>`;
  function plain(value: unknown, field: string): unknown {
    if (typeof value === "string") {
      if (WORDING.test(field)) return value && "<words>";
      if (HASH_OF_IDS.test(field)) return numbered(value);
      return value.replaceAll(machine.home, "~").replace(/^~\/\.hail?(\/.*)?$/, "<state>")
        .replace(FOOTER, "$1").replace(GENERATED, numbered).replace(
          /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/g,
          "<time>",
        );
    }
    if (field.endsWith(".remaining_seconds")) return Math.ceil(Number(value) / 300);
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item, i) => plain(item, `${field}.${i}`));
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, member]) => {
        if (!DIFFERENT_FIELDS.includes(`${field}.${key}`)) return [[key, plain(member, `${field}.${key}`)]];
        dropped.add(`${field}.${key}`);
        return [];
      }),
    );
  }
  return entries.map(({ tool, result }, step) => ({ step, tool, result: plain(result, tool) }));
}

/** hail takes null for any optional argument, without listing it. */
function typeOf(schema): string {
  const { type, items } = schema.anyOf?.find(({ type }) => type !== "null") ?? schema;
  return items ? `${type} of ${typeOf(items)}` : type;
}

function signatureOf({ inputSchema: { properties, required = [] } }, without: string[] = []) {
  const kept = Object.entries(properties).filter(([name]) => !without.includes(name));
  return {
    required: required.toSorted(),
    types: Object.fromEntries(kept.map(([name, of]) => [name, typeOf(of)])),
  };
}

function filesOf(machine: Machine) {
  const names = globSync("**/*.{json,md}", { cwd: machine.path(".hai") });
  return new Map(names.map((name) => [name, machine.read(`.hai/${name}`)]));
}

/** For each kind of file: how hail's copies are found, in the form of those files. */
const STORED: [RegExp, string][] = [
  [/^missions\/.*\/mission\.json/, "SELECT body FROM missions"],
  [/\/contracts\//, "SELECT body FROM mission_contracts"],
  [/\/sessions\//, "SELECT body FROM mission_leases"],
  [/^parking\//, "SELECT body FROM mission_parked_items"],
  [/^audit\/A-/, "SELECT body FROM mission_events WHERE chain != ''"],
  [
    /^audit\/HEAD/,
    "SELECT json_object('event_id', id, 'event_hash', hash, 'seq', seq) AS body FROM mission_chain_heads WHERE chain != ''",
  ],
  [/^intake\//, "SELECT body FROM planner_records WHERE kind = 'intake'"],
  [/^distillations\//, "SELECT body FROM planner_records WHERE kind = 'distillation'"],
  [/^stops\//, "SELECT body FROM planner_records WHERE kind = 'stop'"],
  [/^inbox\//, "SELECT body FROM planner_records WHERE kind = 'note'"],
  [
    /^ACTIVE_CONTEXT/,
    "SELECT json_set(body, '$.version', 1) AS body FROM planner_records WHERE kind = 'lanes'",
  ],
  [/^history\/.*\/meta/, "SELECT body -> 'meta' AS body FROM planner_records WHERE kind = 'checkpoint'"],
  [
    /^history\/.*\/ACTIVE/,
    "SELECT body -> 'snapshot_active' AS body FROM planner_records WHERE kind = 'checkpoint'",
  ],
  [/^history\/.*\/project\//, "SELECT body -> 'content' AS body FROM planner_records WHERE kind = 'copy'"],
  [/^owner\//, "SELECT body FROM hai_imports WHERE name LIKE 'owner/%'"],
  [
    /^(OWNER_CONTRACT|core\/projects|missions\/active_mission)\.json/,
    "SELECT body FROM hai_imports WHERE name IN ('OWNER_CONTRACT.json', 'core/projects.json', 'missions/active_mission.json')",
  ],
];

function recordIn(name: string, text: string) {
  if (name.startsWith("inbox/")) {
    const [, , created, tags, , ...lines] = text.trimEnd().split("\n").map((line) =>
      line.replace(/^- \w+: /, "")
    );
    return { created, tags: tags.split(", "), text: lines.join("\n") };
  }
  if (name.endsWith(".md")) return text;
  const { salt: _salt, code_hash: _hash, ...record } = JSON.parse(text);
  return record;
}

Deno.test("a day's work gives the same results in hail and in HAI-MCP", needs("hai_mcp"), async (t) => {
  await using theirs = new Machine();
  await using ours = new Machine();
  const real = new Diary(theirs, startHaiMcp(theirs));
  const hail = new Diary(ours, startMissions(ours).server);
  const [{ session_id, pending }] = await Promise.all([liveTheDay(real), liveTheDay(hail)]);
  const [realTools, hailTools] = [await listTools(real.server), await listTools(hail.server)];

  await t.step("the results agree, apart from the listed fields", () => {
    const dropped = new Set<string>();
    assert.deepEqual(comparable(hail, dropped), comparable(real, dropped));
    assert.deepEqual(dropped, new Set(DIFFERENT_FIELDS));
    assert.deepEqual(new Set(real.entries.map(({ tool }) => tool)), new Set(realTools.keys()));
  });

  await t.step("the five tools that HAI-MCP's release lacks work in hail, which makes 29", async () => {
    for (const [tool, input] of Object.entries(NEWER_TOOLS)) {
      assert.match((await real.server.call(`hai_${tool}`, input)).text, /Unknown tool/);
      await hail.ok(tool, input);
    }
    assert.equal(new Set(hail.entries.map(({ tool }) => tool)).size, 29);
  });

  await t.step("the tools have the same names and arguments, apart from the listed additions", () => {
    const names = [...realTools.keys(), ...Object.keys(NEWER_TOOLS), ...ADDED_TOOLS];
    assert.deepEqual([...hailTools.keys()].sort(), names.sort());
    // In hail, only ack_legacy has a use for it.
    const { inputSchema: binding } = realTools.get("bind_project");
    binding.required = binding.required.filter((name) => name !== "owner_ack");
    for (const [name, tool] of realTools) {
      assert.deepEqual({ [name]: signatureOf(hailTools.get(name), ADDED_ARGUMENTS[name]) }, {
        [name]: signatureOf(tool),
      });
    }
  });

  await t.step(
    "an argument of the wrong type is invalid_args in hail, and a protocol error in HAI-MCP",
    async () => {
      assert.ok((await real.server.call("hai_park", { text: 1 })).isError);
      await hail.refused("invalid_args", "park", { text: 1 });
    },
  );

  await t.step("the home that HAI-MCP wrote imports whole, once, and is left as it was", async () => {
    const files = filesOf(theirs);
    const { code, stdout, stderr } = await theirs.hail(["import", "hai"]);
    assert.deepEqual([code, stderr], [0, ""]);
    assert.match(stdout, /^imported 3 missions\nimported 4 contract versions\nimported 4 leases$/m);
    assert.deepEqual([...files.keys()].filter((name) => !STORED.some(([pattern]) => pattern.test(name))), []);
    for (const [pattern, sql] of STORED) {
      const records = [...files].filter(([name]) => pattern.test(name)).map((file) => recordIn(...file));
      assert.notEqual(records.length, 0, `the day wrote no ${pattern}`);
      assert.deepEqual(
        new Set(theirs.query(sql).map(({ body }) => JSON.parse(String(body)))),
        new Set(records),
      );
    }
    const events = [...files.keys()].filter((name) => name.startsWith("audit/A-")).length;
    assert.deepEqual(verifyJournal(theirs), { events: events + 1, contracts: 4, problems: [] });

    const rows = journalRows(theirs);
    assert.match(await theirs.ok(["import", "hai"]), /^nothing in .* is new to hail\n/);
    assert.deepEqual(journalRows(theirs), rows);
    assert.deepEqual(filesOf(theirs), files);
  });

  await t.step("its lease then works in hail, and its owner code does not", async () => {
    const hai = startMissions(theirs);
    const step = { session_id, activity_step: "Tag it", criterion_id: "dc-1", affected_paths: ["CHANGES"] };
    assert.equal((await hai("check_activity", step)).classification, "in_scope");
    assert.deepEqual((await hai("health")).projects, (await real.ok("health")).projects);
    const { resume_packet, meta } = await hai("recover");
    assert.deepEqual(meta, (await real.ok("recover")).meta);
    assert.match(resume_packet.artifacts["NEXT_STEP.md"].content, /Write a failing test/);
    assert.equal((await hai("status")).pending_owner_challenges, 0);
    assert.equal((await hai("recontract", pending)).detail, "no_pending_challenge");
    await real.ok("recontract", pending);
  });
});
