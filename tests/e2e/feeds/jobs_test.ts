import assert from "node:assert/strict";
import { BACKUPS, feedAgent, HERMES, writeHermesJobs } from "../../support/feeds.ts";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { isAlive, untilGone } from "../../support/waiting.ts";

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
