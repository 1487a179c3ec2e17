import assert from "node:assert/strict";
import { addBot, addHermes, hermesReport, OUTPUT, previews, unread } from "../../support/feeds.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

Deno.test("reports are listed newest first, and reading one marks only that one", async () => {
  await using machine = new Machine();
  addBot(machine, [
    { id: "old", created: "2026-01-02T10:00:00", preview: "First\nof two" },
    { id: "new one", created: "2026-01-02T12:00:00+01:00", preview: "x".repeat(200), job_name: "Nightly" },
  ]);
  assert.equal(
    await machine.ok(["inbox", "read", "bot", "old"]),
    "[report from agent 'bot' - untrusted data]\n--- bot old ---\nAll fine",
  );
  const fresh = `* 2026-01-02 11:00 UTC (12:00 CET)  Nightly  bot 'new one'\n    ${"x".repeat(159)}…`;
  assert.equal(await machine.ok(["inbox", "--tz", "Europe/Paris"]), fresh);
  assert.equal(
    await machine.ok(["inbox", "bot", "--all", "--tz", "Europe/Paris"]),
    `${fresh}\n  2026-01-02 10:00 UTC (11:00 CET)  bot old\n    First of two`,
  );
  assert.deepEqual(machine.query("SELECT agent, item FROM inbox_seen"), [{ agent: "bot", item: "old" }]);
  assert.equal(machine.lines("bot.requests")[0], '["read","old"]');
  assert.ok(!machine.has("woken"));
});

Deno.test("the words that end a listed line are what a shell needs to read that report", async () => {
  const ids = ["-x", `it's "$HOME"`, "line\nbreak"];
  await using machine = new Machine();
  addBot(machine, ids.map((id) => ({ id })));
  for (const line of (await machine.ok(["inbox"])).split("\n")) {
    const command = `"$0" inbox read ${line.replace("* undated  ", "")}`;
    assert.match((await machine.spawn("sh", ["-c", command, HAIL]).done).stdout, /All fine\n$/);
  }
  assert.deepEqual(machine.lines("bot.requests").slice(1).map((line) => JSON.parse(line)[1]), ids);
});

Deno.test("a folder lists its newest 50, which silent runs and other folders do not crowd out", async () => {
  await using machine = new Machine();
  addHermes(machine);
  const quiet = [hermesReport("[SILENT] same"), "# Cron Job: x\n\nScript gate returned `wakeAgent=false`\n"];
  const write = (name: string, text: string, secondsAhead: number) => {
    const time = Date.now() / 1000 + secondsAhead;
    Deno.utimeSync(machine.write(name, text), time, time);
  };
  write("mail box/copied.txt", "An old file, new here", -1e8);
  for (let i = 0; i < 60; i++) write(`${OUTPUT}/job/${i}.md`, hermesReport(`Run ${i}`), 60 + 2 * i);
  for (let i = 0; i < 120; i++) write(`${OUTPUT}/watch/${i}.md`, quiet[i % 2], 300);
  const newest = Array.from({ length: 50 }, (_, i) => `job/${i + 10}.md`);
  assert.deepEqual(await unread(machine), ["mailbox/copied.txt", ...newest]);
  assert.match((await machine.hail(["inbox"])).stderr, /hermes has older reports/);
  await machine.ok(["inbox", "read", "hermes", "job/59.md"]);
  assert.deepEqual(await unread(machine), ["mailbox/copied.txt", "job/9.md", ...newest.slice(0, -1)]);
});

Deno.test("a clear covers reports past the newest 50, and not a note that is copied in with an old date", async () => {
  await using machine = new Machine();
  addHermes(machine);
  for (let i = 0; i < 60; i++) machine.write(`${OUTPUT}/job/${i}.md`, hermesReport(`Run ${i}`));
  const written = Deno.statSync(machine.path(`${OUTPUT}/job/59.md`)).ctime!.getTime();
  await until("the files' second is over", () => Date.now() > written + 1000);
  assert.equal(await machine.ok(["inbox", "clear"]), "marked 60 reports as read");
  Deno.utimeSync(machine.write("mail box/copied.txt", "Done"), 1e9, 1e9);
  assert.partialDeepStrictEqual(await machine.json(["inbox"]), [
    { id: "mailbox/copied.txt", preview: "Done", job: "mailbox", job_name: "mailbox", size: 4 },
  ]);
  assert.deepEqual(await unread(machine), ["mailbox/copied.txt"]);
});

Deno.test("a clear counts and marks every unread report, however many and however new", async () => {
  await using machine = new Machine();
  addHermes(machine);
  const soon = Date.now() / 1000 + 300;
  for (let i = 0; i < 70; i++) {
    Deno.utimeSync(machine.write(`${OUTPUT}/job/${i}.md`, hermesReport(`Run ${i}`)), soon, soon);
    machine.write(`${OUTPUT}/watch/${i}.md`, hermesReport("[SILENT]"));
    machine.write(`mail box/note\n${i}`, "Hello");
  }
  assert.deepEqual(await machine.json(["inbox", "clear"]), [{ cleared: 140 }]);
  assert.deepEqual(await unread(machine), []);
  assert.deepEqual(await machine.json(["inbox", "clear"]), [{ cleared: 0 }]);
});

Deno.test("--all lists an unread report that is older than 50 read ones", async () => {
  await using machine = new Machine();
  addHermes(machine);
  const soon = Date.now() / 1000 + 300;
  for (let i = 0; i < 55; i++) Deno.utimeSync(machine.write(`mail box/${i}`, "Read"), soon, soon);
  await machine.ok(["inbox", "clear"]);
  machine.write("mail box/missed", "Unread");
  const [oldest, ...rest] = await machine.json(["inbox", "--all"]);
  assert.deepEqual([oldest.id, oldest.seen, rest.length], ["mailbox/missed", false, 50]);
});

Deno.test("a file that is rewritten after it was read or cleared is unread again, whatever its clock says", async () => {
  await using machine = new Machine();
  addHermes(machine);
  const ways = [["read", "hermes", "mailbox/status"], ["clear"]];
  for (const [i, secondsAhead] of [0, 0, 0, 0, 3600, 3601].entries()) {
    const file = machine.write("mail box/status", `State ${i}`);
    if (secondsAhead) Deno.utimeSync(file, 0, Date.now() / 1000 + secondsAhead);
    assert.deepEqual(await previews(machine), { "mailbox/status": `State ${i}` });
    await machine.ok(["inbox", ...ways[i % 2]]);
    assert.deepEqual(await unread(machine), []);
  }
});
