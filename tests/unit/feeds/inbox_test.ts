import assert from "node:assert/strict";
import {
  addBot,
  addHermes,
  feedAgent,
  HERMES,
  hermesReport,
  OUTPUT,
  previews,
  unread,
  writeHermesJobs,
} from "../../support/feeds.ts";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("--json gives a report a line, oldest first, with all the feed's fields", async () => {
  const own = { job: "j", job_name: "J", size: 3, tags: ["a"], source: { url: "u" } };
  await using machine = new InProcessMachine();
  addBot(machine, [
    { id: "b", created: "2026-01-02T12:00:00.5+0100", preview: "B", ...own, agent: "forged", seen: true },
    { id: "a", created: "2026-01-01", preview: null, note: null },
    { preview: "has no id" },
  ]);
  assert.deepEqual(await machine.json(["inbox"]), [
    { id: "a", created: "2026-01-01T00:00:00Z", preview: "", agent: "bot", seen: false },
    { id: "b", created: "2026-01-02T11:00:00Z", preview: "B", ...own, agent: "bot", seen: false },
  ]);
  assert.match((await machine.hail(["inbox"])).stderr, /bot: feed_command listed reports without an id/);
});

Deno.test("after a clear, only fresh reports are new, even if one was dated 2099", async () => {
  const cleared = [{ id: "future", created: "2099-01-01" }, { id: "now", created: "2026-01-05" }, {
    id: "undated",
  }];
  await using machine = new InProcessMachine();
  addBot(machine, cleared.slice(0, 1));
  assert.deepEqual(await unread(machine), ["future"]);
  feedAgent(machine, "bot", { inbox: cleared });
  assert.equal(await machine.ok(["inbox", "clear"]), "marked 3 reports as read");
  const later = [{ id: "older", created: "2026-01-01" }, { id: "fresh", created: "2026-01-06" }];
  feedAgent(machine, "bot", { inbox: [...cleared, ...later] });
  assert.deepEqual(await unread(machine), ["fresh"]);

  feedAgent(machine, "bot", { inbox: [{ id: "another undated" }] });
  assert.deepEqual(await machine.json(["inbox", "clear", "bot"]), [{ cleared: 1 }]);
  assert.deepEqual(machine.query("SELECT key, value FROM meta WHERE key LIKE 'inbox%'"), [
    { key: "inbox_mark:bot", value: "2026-01-05T00:00:00+00:00" },
  ]);
});

Deno.test("a preview is a run's answer or its error, and silent runs stay out", async () => {
  await using machine = new InProcessMachine();
  addHermes(machine);
  const quoting = "Answer like this:\n\n## Response\n\nan example";
  writeHermesJobs(machine, [{ id: "job", name: "Renamed", prompt: "Check the backups" }]);
  const head = "# Cron Job: Disk\n\n**Job ID:** j\n**Run Time:** now\n";
  const framed = (answer: string, prompt: string, length = [...prompt].length) =>
    `${head}\n**Prompt Characters:** ${length}\n## Prompt\n\n${prompt}\n\n` +
    `**Response Characters:** ${[...answer].length}\n## Response\n\n${answer}\n`;
  const files = {
    framed: framed(
      `Last time:\n${"**Response Characters:** 3\n## Response\n\nOld"}`,
      `🦉 Go on from  \n${framed("Old", "p")}`,
    ),
    masked: framed("It said:\n\n## Response\n\nno", "key ***", 40),
    plain: hermesReport("All\n\nfine"),
    quoted: hermesReport("The real one", quoting),
    quoting: hermesReport("It said:\n\n## Response\n\n[SILENT] twice"),
    long: hermesReport("After a long prompt", "Lorem ipsum\n".repeat(20_000)),
    windows: `\ufeff${hermesReport("From Windows").replaceAll("\n", "\r\n")}`,
    failed: hermesReport("```\nHTTP 401\n```", "p", "Backups (FAILED)").replace("## Response", "## Error"),
    script: `${head}**Mode:** no_agent (script)\n\n---\n\n91% full\n`,
    mention: hermesReport("Silent retries worked, so no [SILENT] today"),
    bare: "No heading at all",
    silent1: hermesReport("[SILENT]"),
    silent2: hermesReport("[silent] nothing changed"),
    silent3: hermesReport("2 deals filtered\n\nNO_REPLY").replaceAll("\n", "\r\n"),
    silent4: `${head}**Mode:** no_agent (script)\n**Status:** silent (empty output)\n`,
    silent5: `${head}\nScript gate returned \`wakeAgent=false\` — agent skipped.\n`,
    silent6: `${head}**Status:** no_change\n`,
  };
  for (const [name, text] of Object.entries(files)) machine.write(`${OUTPUT}/job/${name}`, text);
  assert.deepEqual(await previews(machine), {
    "job/framed": "Last time: **Response Characters:** 3 ## Response Old",
    "job/masked": "It said: ## Response no",
    "job/plain": "All fine",
    "job/quoted": "The real one",
    "job/quoting": "It said: ## Response [SILENT] twice",
    "job/long": "After a long prompt",
    "job/windows": "From Windows",
    "job/failed": "HTTP 401",
    "job/script": "91% full",
    "job/mention": "Silent retries worked, so no [SILENT] today",
    "job/bare": "No heading at all",
  });
  assert.match(
    await machine.ok(["inbox"]),
    /UTC {2}Renamed {2}\[failed\] {2}hermes job\/failed\n {4}HTTP 401/,
  );
  assert.match(
    await machine.ok(["inbox", "read", "hermes", "job/windows"]),
    /---\n# Cron Job: Backups\n\n\*\*/,
  );
});

Deno.test("an id that could not be read is left out with a warning", async () => {
  await using machine = new InProcessMachine();
  addBot(machine, ["../x", "/x", "a\0", "x".repeat(2001), "a..b"].map((id) => ({ id })));
  assert.deepEqual(await unread(machine), ["a..b"]);
  assert.match(
    (await machine.hail(["inbox"])).stderr,
    /bot: feed_command listed "..\/x", which cannot be read/,
  );
});

Deno.test("links, dotfiles, pipes and deeper folders are neither listed nor read", async () => {
  await using machine = new InProcessMachine();
  addHermes(machine);
  const outside = machine.write("private/diary", "PRIVATE");
  for (const name of ["job/.draft", ".hidden/a", "job/deep/a"]) machine.write(`${OUTPUT}/${name}`, "PRIVATE");
  machine.write("mail box/folder/a", "PRIVATE");
  machine.write(`${OUTPUT}/abc_top.md`, "At the top");
  for (const link of ["mail box/link", `${OUTPUT}/job/link`]) Deno.symlinkSync(outside, machine.path(link));
  Deno.symlinkSync(machine.path("private"), machine.path(`${OUTPUT}/linked`));
  await machine.spawn("mkfifo", ["mail box/pipe"]).done;
  assert.deepEqual((await machine.json(["inbox", "--all"])).map(({ id, job }) => [id, job]), [[
    "abc_top.md",
    "abc",
  ]]);
  const ids =
    "job/.draft .hidden/a job/deep/a job/link linked/diary mailbox/link mailbox/pipe mailbox/folder/a job gone";
  for (const id of ids.split(" ")) await machine.fails(1, ["inbox", "read", "hermes", id], /has no report/);
  for (const id of [outside, "../jobs.json", "mailbox/..", "\\u{2e}./jobs.json", ""]) {
    await machine.fails(1, ["inbox", "read", "hermes", id], /is not a report's id/);
  }
  assert.deepEqual(machine.query("SELECT * FROM inbox_seen"), []);
});

Deno.test("a file in another encoding is decoded, and one that is binary or huge says so", async () => {
  await using machine = new InProcessMachine();
  addHermes(machine);
  machine.write("mail box/utf16", new Uint8Array([0xff, 0xfe, 0xe9, 0, 0x74, 0, 0xe9, 0]));
  machine.write("mail box/binary", new Uint8Array([0x89, 0x50, 0, 0, 1, 0xff]));
  machine.write("mail box/huge", "語".repeat(1e6));
  assert.deepEqual(await previews(machine), {
    "mailbox/utf16": "été",
    "mailbox/binary": "(this file is not text)",
    "mailbox/huge": `${"語".repeat(239)}…`,
  });
  const [{ text, cut }] = await machine.json(["inbox", "read", "hermes", "mailbox/huge"]);
  assert.ok(cut && text === "語".repeat(Math.floor(2 ** 21 / 3) + 1));
});

Deno.test("no escape in a job, report, name or error reaches the terminal", async () => {
  await using machine = new InProcessMachine();
  const hostile = "a\x1b]0;title\x07\x1b[2J\x9b31m\x07\u202e\u2067\r\nb";
  const fields = ["id", "name", "state", "schedule", "last_status", "preview", "job", "job_name", hostile];
  const entry = { ...Object.fromEntries(fields.map((key) => [key, hostile])), nested: [{ hostile }] };
  const bot = feedAgent(machine, "bot", { jobs: [entry], inbox: [entry], read: { text: hostile } });
  const bad = feedAgent(machine, "bad", { jobs: { error: hostile }, inbox: { error: hostile } });
  machine.configure({ agents: { bot, bad, hermes: HERMES } });
  machine.write(`${OUTPUT}/${hostile}/${hostile}`, hermesReport(hostile, "p", "a\x1b[2Jb"));
  const [{ id }] = await machine.json(["inbox", "bot"]);
  for (const args of [["jobs"], ["inbox"], ["inbox", "read", "bot", id]]) {
    for (const form of [[], ["--json"]]) {
      const { stdout, stderr } = await machine.hail([...args, ...form]);
      assert.match(stdout, /a( |\n|\\n)b/);
      assert.doesNotMatch(stdout + stderr, /(?!\n)\p{Cc}|\p{Bidi_Control}|\\u(00[019]|20)/u);
    }
  }
  assert.equal(JSON.parse(machine.lines("bot.requests").at(-1)!)[1], hostile);
});

Deno.test('under cli_access = "read", an agent lists but neither reads nor clears', async () => {
  await using machine = new InProcessMachine();
  addBot(machine, [{ id: "a" }], { policy: { cli_access: "read" } });
  const env = { HAIL_SELF: "other" };
  await machine.ok(["jobs"], { env });
  assert.match(await machine.ok(["inbox"], { env }), /bot a$/);
  await machine.fails(7, ["inbox", "--all", "clear"], /cli_access is "read"/, { env });
  await machine.fails(7, ["inbox", "read", "bot", "a"], /cli_access is "read"/, { env });
  assert.equal(await machine.ok(["inbox", "clear"]), "marked 1 report as read");
});

Deno.test("an agent sees only the feeds of those it may consult, and an adviser or author who reads marks nothing", async () => {
  await using machine = new InProcessMachine();
  addBot(machine, [{ id: "a" }], { policy: { talk: { loner: [] } } });
  assert.deepEqual(await machine.json(["inbox"], { env: { HAIL_SELF: "loner" } }), []);
  await machine.fails(7, ["inbox", "read", "bot", "a"], /policy.talk/, { env: { HAIL_SELF: "loner" } });
  for (
    const env of [{ HAIL_SELF: "bot", HAIL_MODE: "action" }, { HAIL_SELF: "other", HAIL_MODE: "advice" }]
  ) {
    assert.match(await machine.ok(["inbox", "read", "bot", "a"], { env }), /All fine$/);
  }
  assert.deepEqual(await unread(machine), ["a"]);
});

Deno.test("words that fit no form of inbox exit 2 with the form", async () => {
  await using machine = new InProcessMachine();
  addBot(machine, []);
  for (const words of ["read", "read bot", "read bot two words", "clear bot x", "bot x"]) {
    await machine.fails(2, ["inbox", ...words.split(" ")], /the form is: hail inbox/);
  }
});
