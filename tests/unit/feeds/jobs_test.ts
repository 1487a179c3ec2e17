import assert from "node:assert/strict";
import { BACKUPS, feedAgent, HERMES, writeHermesJobs } from "../../support/feeds.ts";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("active jobs come by their next run, undated ones last, and --all adds the rest", async () => {
  await using machine = new InProcessMachine();
  const jobs = [
    { id: "paused", state: "paused", next_run: "2020-01-01" },
    { id: "off", enabled: false },
    { id: "done", state: "completed" },
    { id: "undated", next_run: "soon", schedule: null },
    { id: "late", next_run: "2026-10-27T10:00:00-05:00" },
    { id: "early", next_run: "2026-10-27 14:00" },
  ];
  machine.configure({ agents: { bot: feedAgent(machine, "bot", { jobs }) } });
  const ids = async (...args: string[]) => (await machine.json(["jobs", ...args])).map(({ id }) => id);
  assert.deepEqual(await ids(), ["early", "late", "undated"]);
  assert.deepEqual(await ids("--all"), ["early", "late", "undated", "paused", "off", "done"]);
  assert.match(
    await machine.ok(["jobs", "--all"]),
    /next: unknown \("soon" is not a time\)\nbot {2}paused {2}\[paused\]\nbot {2}off {2}\[disabled\]/,
  );
  assert.deepEqual(new Set(machine.lines("bot.requests")), new Set(['["jobs"]']));
  assert.ok(!machine.has("woken"));
});

Deno.test("Hermes' job file may be missing, bare, in any Unicode form, or short of fields", async () => {
  await using machine = new InProcessMachine();
  machine.configure({ agents: { hermes: { ...HERMES, hermes_home: "~/it's here" } } });
  machine.write("it's here/config.yaml", "");
  assert.deepEqual(await machine.hail(["jobs"]), {
    code: 0,
    stdout: "",
    stderr: "hail: no active jobs. For the others, add --all.\n",
  });
  const jobs = [
    { name: "備份", schedule: "hourly", next_run_at: null },
    { schedule: { kind: "once" } },
    { id: 7, schedule: { kind: "interval" }, schedule_display: "every 5m", name: ["x"] },
    null,
  ];
  const text = `\ufeff${JSON.stringify(jobs, null, 2).replaceAll("\n", "\r\n")}`;
  for (const content of [text, new Uint8Array(Uint16Array.from(text, (unit) => unit.charCodeAt(0)).buffer)]) {
    machine.write("it's here/cron/jobs.json", content);
    assert.deepEqual(await machine.json(["jobs"]), [
      { name: "備份", enabled: true, schedule: "hourly", agent: "hermes" },
      { enabled: true, schedule: "once", agent: "hermes" },
      { id: "7", enabled: true, schedule: "every 5m", agent: "hermes" },
    ]);
  }
  machine.write("it's here/cron/jobs.json", '{"jobs": [');
  await machine.fails(1, ["jobs"], /hermes: cron\/jobs.json is not valid JSON.*hermes cron list/);
});

Deno.test("a job shows its last error, and is overdue once it should have started", async () => {
  await using machine = new InProcessMachine();
  machine.configure({ agents: { hermes: HERMES } });
  const ago = (minutes: number) => new Date((machine.clock.now() - minutes * 60) * 1000);
  writeHermesJobs(machine, [
    { id: "late", next_run_at: ago(90), last_status: "error", last_error: "HTTP 401\nExpired" },
    { id: "busy", next_run_at: ago(60), state: "running" },
    { id: "due", next_run_at: ago(1) },
  ]);
  const listed = await machine.ok(["jobs"]);
  assert.match(listed, /^hermes {2}late\n.* UTC, overdue\n {4}last: error\n {4}error: HTTP 401 Expired\n/);
  assert.equal(listed.match(/overdue/g)!.length, 1);
  assert.equal((await machine.json(["jobs"]))[0].last_error, "HTTP 401 Expired");
});

Deno.test("a time that is impossible or unreadable is named, and never taken for another", async () => {
  await using machine = new InProcessMachine();
  const bot = feedAgent(machine, "bot", { inbox: [{ id: "a", created: "2026-04-31" }] });
  machine.configure({ agents: { hermes: HERMES, bot } });
  const times = ["2096-02-29T03:00", "2099-02-30T03:00", "2099-02-29", "tomorrow", null];
  writeHermesJobs(machine, times.map((next_run_at) => ({ next_run_at })));
  const { stdout, stderr } = await machine.hail(["jobs"]);
  assert.deepEqual(stdout.match(/(?<=next: ).*/g), [
    "2096-02-29 03:00 UTC",
    ...times.slice(1, -1).map((time) => `unknown ("${time}" is not a time)`),
    "not set",
  ]);
  assert.match(stderr, /hermes: cron\/jobs.json has "2099-02-30T03:00" for a time/);
  const inbox = await machine.hail(["inbox", "bot"]);
  assert.match(inbox.stdout + inbox.stderr, /^\* undated[^]*gave the time "2026-04-31"/);
});

Deno.test("a hermes_home or mailbox that is set and missing gets a warning", async () => {
  await using machine = new InProcessMachine();
  machine.configure({
    agents: { usual: { preset: "hermes" }, typo: { ...HERMES, hermes_home: "~/hremes" } },
  });
  const missing = async (...args: string[]) => {
    const { code, stderr } = await machine.hail(args);
    assert.equal(code, 0);
    return stderr.match(/\w+: its \w+, .*(?=, is not a folder)/g);
  };
  const home = `typo: its hermes_home, ${machine.path("hremes")}`;
  assert.deepEqual(await missing("jobs"), [home]);
  assert.deepEqual(await missing("inbox"), [home, `typo: its mailbox, ${machine.path("mail box")}`]);
  for (const folder of ["hremes", "mail box"]) Deno.mkdirSync(machine.path(folder));
  assert.equal(await missing("inbox"), null);
});

Deno.test("a feed_command wins over Hermes' folder, and gets its folders and path but no token or stdin", async () => {
  await using machine = new InProcessMachine();
  writeHermesJobs(machine, [BACKUPS]);
  machine.script("own/feed", `cat >stdin; env >environment; echo '[{"id": "own"}]'`);
  machine.configure({
    agents: { hermes: { ...HERMES, hermes_home: "~/h", path: ["~/own"], feed_command: "feed" } },
  });
  const listed = await machine.json(["jobs"], { stdin: "secret", env: { HAIL_TELEGRAM_TOKEN: "made-up" } });
  assert.deepEqual(listed.map(({ id }) => id), ["own"]);
  assert.equal(machine.read("stdin"), "");
  assert.deepEqual(machine.lines("environment").filter((line) => /^HERMES|MAILBOX|TOKEN/.test(line)).sort(), [
    `HAIL_MAILBOX=${machine.path("mail box")}`,
    `HERMES_HOME=${machine.path("h")}`,
  ]);
});

Deno.test("an agent that is unknown or has no feed exits 5, and a missing agents file 3", async () => {
  await using machine = new InProcessMachine();
  await machine.fails(3, ["jobs"], /hail init/);
  machine.fake("echo OK");
  for (const command of [["jobs"], ["inbox"], ["inbox", "clear"]]) {
    await machine.fails(5, [...command, "ghost"], /ghost/);
    await machine.fails(5, [...command, "fake"], /fake has no jobs or inbox. Give it a feed_command/);
    await machine.fails(0, command, /no agent has jobs or an inbox/);
  }
});
