import assert from "node:assert/strict";
import { feedAgent, HERMES, writeHermesJobs } from "../../support/feeds.ts";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { isAlive, untilGone } from "../../support/waiting.ts";

const BACKUPS = {
  id: "abc123",
  name: "Backups",
  state: "scheduled",
  enabled: true,
  schedule: { kind: "cron", expr: "0 3 * * *", display: "daily at 3" },
  next_run_at: "2099-10-27T13:00:00+01:00",
  last_run_at: "2026-10-26T23:30:00.123456",
  last_status: "ok",
};

Deno.test("a job shows its runs in UTC and in the local or the given zone", async () => {
  await using machine = new Machine();
  machine.configure({ agents: { hermes: HERMES } });
  writeHermesJobs(machine, [BACKUPS]);
  const inParis = `hermes  Backups  daily at 3
    next: 2099-10-27 12:00 UTC (13:00 CET)
    last: 2026-10-26 23:30 UTC (2026-10-27 00:30 CET), ok`;
  assert.equal(await machine.ok(["jobs", "--tz", "Europe/Paris"]), inParis);
  assert.equal(await machine.ok(["jobs", "hermes"], { env: { TZ: "Europe/Paris" } }), inParis);
  assert.match(await machine.ok(["jobs", "--tz", "UTC"]), /next: 2099-10-27 12:00 UTC\n/);
  assert.equal(
    await machine.ok(["jobs", "--json"]),
    '{"id": "abc123", "name": "Backups", "state": "scheduled", "enabled": true, "schedule": "daily at 3", ' +
      '"next_run": "2099-10-27T12:00:00Z", "last_run": "2026-10-26T23:30:00Z", "last_status": "ok", "agent": "hermes"}',
  );
  await machine.fails(1, ["jobs", "--tz", "Mars/Olympus"], /"Mars\/Olympus" is not a time zone/);
});

Deno.test("active jobs come by their next run, undated ones last, and --all adds the rest", async () => {
  await using machine = new Machine();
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
  await using machine = new Machine();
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
  await using machine = new Machine();
  machine.configure({ agents: { hermes: HERMES } });
  const ago = (minutes: number) => new Date(Date.now() - minutes * 60_000);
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
  await using machine = new Machine();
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
  await using machine = new Machine();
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
  await using machine = new Machine();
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

Deno.test("feeds are read at once", async () => {
  await using machine = new Machine();
  const meeting = (own: string, other: string) => ({
    command: "true",
    feed_command: `touch "$HOME/${own}"; ${gate(other)}; echo '[{"id": "${own}"}]'`,
  });
  machine.configure({ agents: { a: meeting("a", "b"), b: meeting("b", "a") } });
  assert.deepEqual((await machine.json(["jobs"])).map(({ id }) => id), ["a", "b"]);
});

Deno.test("each feed that fails or hangs is named, while the others print", async () => {
  await using machine = new Machine();
  const broken = {
    hangs: ['sleep 300 & echo $! >"$HOME/sleep.pid"; wait', /did not answer within 1 s/],
    exits: ["echo 'no such table' >&2; exit 3", /exit code 3 \(no such table\).*HAIL_FEED_ARGS='\["/],
    objects: [
      `echo '{"error": "token=hunter2hunter2 expired"}'`,
      /reported an error \(token=\[redacted\] expired\)/,
    ],
    chatters: ["echo starting; echo []", /did not print one JSON value/],
    differs: ["echo {}", /did not print a JSON array/],
    floods: ["yes", /printed over 16 million characters/],
  } as const;
  const agents = Object.entries(broken).map((
    [name, [feed_command]],
  ) => [name, { command: "true", feed_command, ...name === "hangs" && { timeout: 1 } }]);
  const good = feedAgent(machine, "good", { jobs: [{ id: "one" }], inbox: [{ id: "one" }] });
  machine.configure({ agents: { ...Object.fromEntries(agents), good, plain: { command: "true" } } });
  for (const command of ["jobs", "inbox"]) {
    const { code, stdout, stderr } = await machine.hail([command, "--json"]);
    assert.deepEqual([code, jsonLines(stdout).map(({ agent }) => agent)], [1, ["good"]]);
    const lines = stderr.trimEnd().split("\n");
    assert.deepEqual(lines.map((line) => line.split(": ")[1]), Object.keys(broken));
    Object.values(broken).forEach(([, reason], i) => assert.match(lines[i], reason));
    assert.ok(!isAlive(await machine.pid("sleep")));
  }
  await machine.fails(75, ["inbox", "read", "hangs", "one"], /^hail: hangs: its feed did not answer/);
});

Deno.test("Ctrl-C ends the feeds and exits 130", async () => {
  await using machine = new Machine();
  const feed_command = 'sleep 300 & echo $! >"$HOME/sleep.pid"; wait';
  machine.configure({ agents: { slow: { command: "true", feed_command } } });
  const hail = machine.start(["jobs"]);
  const pid = await machine.pid("sleep");
  hail.kill("SIGINT");
  assert.equal((await hail.done).code, 130);
  await untilGone(pid);
});

Deno.test("an agent that is unknown or has no feed exits 5, and a missing agents file 3", async () => {
  await using machine = new Machine();
  await machine.fails(3, ["jobs"], /hail init/);
  machine.fake("echo OK");
  for (const command of [["jobs"], ["inbox"], ["inbox", "clear"]]) {
    await machine.fails(5, [...command, "ghost"], /ghost/);
    await machine.fails(5, [...command, "fake"], /fake has no jobs or inbox. Give it a feed_command/);
    await machine.fails(0, command, /no agent has jobs or an inbox/);
  }
});
