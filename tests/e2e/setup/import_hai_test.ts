import assert from "node:assert/strict";
import { IMPORT, leftOut } from "../../support/hai_home.ts";
import { Machine } from "../../support/machine.ts";
import { journalRows } from "../../support/mission_journal.ts";
import { startMissions } from "../../support/missions.ts";

const LANES = JSON.stringify({ version: 1, focus_id: "a", active: [{ id: "a", label: "A" }] }, null, 2);

Deno.test("only the person imports, from HAI_HOME or --from, and a dry run stores nothing", async () => {
  await using machine = new Machine();
  await machine.fails(5, IMPORT, /\.hai holds nothing of HAI-MCP's.*--from/);
  machine.write("old/ACTIVE_CONTEXT.json", LANES);
  const env = { HAI_HOME: "~/old" };
  await machine.fails(7, IMPORT, /only the person can import/, { env: { ...env, HAIL_SELF: "codex" } });
  await machine.fails(2, [...IMPORT, "--mirror"], /only for herdr-hitl/, { env });
  assert.equal(await machine.ok([...IMPORT, "--dry-run"], { env }), "would import 1 lane");
  assert.deepEqual(Object.values(journalRows(machine)).flat(), []);
  assert.match(await machine.ok([...IMPORT, "--from", "old"]), /^imported 1 lane\nNext: /);
});

Deno.test("files that cannot be read or are unknown are each named, and the rest comes in", async () => {
  await using machine = new Machine();
  const windows = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const intake = (id: string) =>
    JSON.stringify({ intake_id: id, raw: id, captured_at: "2020-01-01T00:00:00Z" });
  machine.write(".hai/ACTIVE_CONTEXT.json", windows(LANES));
  machine.write(
    ".hai/inbox/a.md",
    windows("# T\n\n- created: 2021-01-01T01:00:00+0100\n- tags: x, y\n\none\ntwo\n"),
  );
  machine.write(".hai/inbox/park_20190101T120000_1_0.md", "By hand\n");
  machine.write(".hai/inbox/binary.md", new Uint8Array([0xc3, 0x28]));
  machine.write(".hai/intake/good.json", intake("good"));
  machine.write(".hai/intake/cut.json", intake("cut").slice(0, 20));
  machine.write(".hai/intake/renamed.json", intake("other"));
  machine.write(".hai/stops/list.json", "[]");
  machine.write(".hai/OWNER_CONTRACT.json", `{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}`);
  machine.write(".hai/history/checkpoints/20200101T000000/ACTIVE_CONTEXT.json", LANES);
  machine.write(".hai/learning/notes.txt", "?");
  machine.write(".hai/.mission.lock", "");
  Deno.symlinkSync(machine.write("elsewhere.json", intake("link")), machine.path(".hai/intake/link.json"));
  Deno.symlinkSync(machine.path(".hai/none"), machine.path(".hai/parking"));
  Deno.symlinkSync(".", machine.path(".hai/loop"));
  await machine.spawn("mkfifo", [".hai/inbox/pipe.md"]).done;

  const reasons = await leftOut(machine);
  const expected = {
    "OWNER_CONTRACT.json": /nested over 200/,
    "inbox/binary.md": /not UTF-8/,
    "inbox/pipe.md": /not a regular file/,
    "intake/cut.json": /not valid JSON/,
    "intake/link.json": /links out/,
    "intake/renamed.json": /intake_id differs/,
    "learning/notes.txt": /does not know/,
    "loop": /not a regular file/,
    "parking": /cannot be read/,
    "stops/list.json": /not as HAI-MCP writes it/,
  };
  assert.deepEqual(Object.keys(reasons), Object.keys(expected));
  for (const [name, reason] of Object.entries(expected)) assert.match(reasons[name], reason);
  const hai = startMissions(machine);
  assert.equal((await hai("status")).focus_id, "a");
  assert.partialDeepStrictEqual((await hai("read_inbox")).items, [
    { text: "one\ntwo", tags: ["x", "y"], at: "2021-01-01T00:00:00Z" },
    { id: "good" },
    { text: "By hand" },
  ]);

  machine.write(".hai/intake/cut.json", intake("cut"));
  machine.write(".hai/inbox/a.md", "Rewritten");
  machine.write(".hai/history/checkpoints/20200101T000000/meta.json", '{"at": "2020-01-01", "note": "late"}');
  const again = await machine.hail(IMPORT);
  assert.match(again.stdout, /^imported 1 intake\nimported 1 checkpoint\nleft out 10 files/);
  assert.equal((await hai("recover")).meta.note, "late");
  assert.match(again.stderr, /inbox\/a\.md: it has changed since/);
});

Deno.test("a skill log comes in once, also after it has grown", async () => {
  await using machine = new Machine();
  const entry = { level: 2, evidence: "bisected", date: "2020-01-01" };
  const write = (entries: object[]) =>
    machine.write(".hai/skills/git.bisect.json", JSON.stringify({ entries }));
  write([entry, entry, { evidence: "no level" }]);
  machine.write(".hai/skills/Bad Name.json", "[]");
  machine.write(".hai/skills/empty.json", "{}");
  const { stderr } = await machine.hail(IMPORT);
  assert.match(
    stderr,
    /Bad Name.json: its name is not.*\n.*empty.json: it has no list.*\n.*in 1 of its 3 entries/,
  );
  write([
    { level: 4, evidence: "again", logged_at: "2022-01-01", practiced_at: "2021-01-01T00:00:00Z" },
    entry,
    entry,
  ]);
  assert.match(await machine.ok(IMPORT), /^imported 1 skill log record\n/);
  const { skill } = await startMissions(machine)("skill_status", { skill_id: "git.bisect" });
  assert.partialDeepStrictEqual(skill, {
    level: 4,
    entry_count: 3,
    last_practiced_at: "2021-01-01T00:00:00Z",
  });
});
