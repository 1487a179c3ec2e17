import assert from "node:assert/strict";
import { dirname } from "node:path";
import { replaceFile } from "../../../src/base/files.ts";
import { succeeds } from "../../support/archives.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { endsWith, filesHolding, startAsking } from "../../support/questions.ts";
import { fakeLaunchctl, PLIST, startSystemd, UNIT } from "../../support/service_managers.ts";
import { BOT_TOKEN, startTelegram } from "../../support/telegram/fake.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

type Systemd = Awaited<ReturnType<typeof startSystemd>>;

const status = async (machine: Machine) =>
  JSON.parse((await machine.hail(["daemon", "status", "--json"])).stdout);
const statusText = async (machine: Machine) => (await machine.hail(["daemon", "status"])).stdout;

/** Waits for a daemon other than `last` that is the service's process. */
function supervised(machine: Machine, systemd: Systemd, last?: number) {
  return until("the service runs the daemon", async () => {
    const { pid } = await status(machine);
    return pid !== last && pid === await systemd.pid() && pid;
  });
}

Deno.test(
  "the service is installed, kept through a restart, a stop and a crash, and removed",
  needs("systemctl"),
  async () => {
    await using machine = new Machine("a b 100% $x");
    const systemd = await startSystemd(machine);
    const { telegram, table } = await startTelegram(machine, 100);
    machine.fake("echo OK", {}, { telegram: table });
    const asker = startAsking(machine, "Deploy?");
    const post = await telegram.post(/Deploy\?/);
    const [background] = machine.daemons();

    machine.write("no-polkit", "");
    const env = {
      ANTHROPIC_API_KEY: "made-up-key",
      HTTPS_PROXY: "http://me:made-up-key@127.0.0.1:9",
      NO_PROXY: "*",
      DENO_DIR: machine.path(".cache/deno"),
      DENO_TLS_CA_STORE: "mozilla",
    };
    const installed = await machine.hail(["daemon", "install"], { env });
    assert.equal(installed.code, 0, installed.stderr);
    assert.match(
      installed.stderr,
      /only while you are logged in.*Access denied.*sudo loginctl enable-linger/,
    );
    assert.doesNotMatch(machine.read(UNIT), /made-up/);
    assert.match(machine.read(UNIT), /"DENO_TLS_CA_STORE=mozilla"[^]*"DENO_DIR=/);
    assert.deepEqual(filesHolding(machine, "made-up-key"), []);
    const first = await supervised(machine, systemd, background);
    assert.match(
      await statusText(machine),
      /service: systemd keeps it running, but only while you are logged in/,
    );
    assert.match((await machine.hail(["doctor"])).stderr, /sudo loginctl enable-linger/);

    Deno.removeSync(machine.path("no-polkit"));
    assert.match(await machine.ok(["daemon", "install"]), /Lingering is on/);
    const second = await supervised(machine, systemd, first);
    assert.match(await machine.ok(["daemon", "restart"]), /under systemd/);
    const third = await supervised(machine, systemd, second);
    telegram.tap(post, "Yes");
    await endsWith(asker, 0, "Yes\n");

    machine.script("later/claude", "echo 1");
    machine.configure({ agents: { late: { preset: "claude" } }, telegram: table });
    const doctor = await machine.hail(["doctor"], {
      env: { PATH: `${machine.path("later")}:${machine.env.PATH}` },
    });
    assert.match(doctor.stdout, /hail:service +systemd keeps it running$/m);
    assert.match(doctor.stderr, /the service's PATH lacks late\. Run: hail daemon install/);

    signal(third, "SIGKILL");
    await untilGone(third);
    await supervised(machine, systemd, third);
    assert.equal(await machine.ok(["daemon", "stop"]), "stopped");
    assert.equal(await systemd.systemctl("is-active", "hail"), "inactive");
    assert.match(await statusText(machine), /^not running\nservice: stopped/);
    await machine.ok(["human", "notify", "-t", "Needed again"]);
    const last = await supervised(machine, systemd);

    const elsewhere = { env: { HAIL_HOME: machine.path("other") } };
    await machine.fails(2, ["daemon", "install"], /one service is for .*\.hail\./, elsewhere);
    assert.match(await machine.ok(["daemon", "uninstall"], elsewhere), /^No service/);
    assert.ok(isAlive(last));
    assert.match(await machine.ok(["daemon", "uninstall"]), /^Removed [^]*Lingering stays on/);
    assert.ok(!isAlive(last) && !machine.has(UNIT));
    assert.doesNotMatch(await systemd.systemctl("list-unit-files"), /hail/);
    assert.equal(await statusText(machine), "not running\n");
  },
);

Deno.test(
  "after a reboot the service resumes the queue, and finds an agent whose link has gone",
  needs("systemctl"),
  async () => {
    await using machine = new Machine();
    const systemd = await startSystemd(machine);
    machine.script("versions/22/helper", 'echo ran >>"$HOME/runs"; echo Done');
    machine.script("slow", gate());
    const agents = { slow: { command: "slow" }, helper: { command: "helper" } };
    machine.configure({ agents, tasks: { max_running: 1 } });
    Deno.symlinkSync(machine.path("versions/22"), machine.path("this-shell"));
    const env = { PATH: `${machine.path("this-shell")}:${machine.env.PATH}` };
    await machine.ok(["daemon", "install"], { env });
    // The tasks are sent from inside the manager's group, so that they lose power with it.
    machine.write(
      ".config/systemd/user/sender.service",
      `[Service]\nType=oneshot\nRemainAfterExit=yes\nEnvironment=PATH=${env.PATH}\n` +
        ["slow", "helper"].map((agent) => `ExecStart=${HAIL} send ${agent} x\n`).join(""),
    );
    await systemd.systemctl("start", "sender");
    assert.equal((await machine.json(["tasks"])).length, 2);
    await systemd.powerOff();
    Deno.removeSync(machine.path("this-shell"));
    assert.ok(!machine.has("runs"));

    await systemd.boot();
    await until("the queued task has run", () => machine.has("runs"));
    await supervised(machine, systemd);
    assert.deepEqual(machine.lines("runs"), ["ran"]);
    assert.match(machine.read(UNIT), /PATH=.*this-shell:.*versions\/22:/);
  },
);

Deno.test(
  "a service that starts takes over from a background daemon, and one that fails says so",
  needs("systemctl"),
  async () => {
    await using machine = new Machine();
    const systemd = await startSystemd(machine);
    const { telegram, table } = await startTelegram(machine, 100);
    machine.configure({ telegram: table });
    machine.write(UNIT, await machine.ok(["daemon", "unit"]));
    const asker = startAsking(machine, "Deploy?");
    const post = await telegram.post(/Deploy\?/);
    assert.match(await statusText(machine), /service: not enabled in systemd/);
    await systemd.systemctl("enable", "--now", "hail");
    await supervised(machine, systemd);
    telegram.tap(post, "Yes");
    await endsWith(asker, 0, "Yes\n");
    assert.doesNotMatch(asker.soFar.stderr, /stopped/);
    assert.equal(machine.daemons().length, 2);

    machine.write(UNIT, machine.read(UNIT).replace(/^ExecStart=.*/m, "ExecStart=/bin/false"));
    await machine.fails(6, ["daemon", "restart"], /does not start\. To see why: journalctl --user -u hail/);
    await machine.ok(["human", "notify", "-t", "Through a background daemon"]);
    await until("status says so", async () => (await status(machine)).service === "failing");
    assert.equal(await machine.ok(["daemon", "stop"]), "stopped");
    assert.notEqual(await systemd.systemctl("is-active", "hail"), "activating");

    await machine.ok(["daemon", "install"]);
    await systemd.systemctl("disable", "hail");
    assert.match(await statusText(machine), /keeps it running, but not after a reboot/);
    assert.deepEqual(await machine.hail(["daemon", "stop"]), { code: 0, stdout: "stopped\n", stderr: "" });
  },
);

for (const command of ["daemon restart", "tasks"]) {
  Deno.test(
    `after "hail ${command}", the last release's service runs this hail`,
    needs("systemctl", "released_hail"),
    async () => {
      await using machine = new Machine();
      const systemd = await startSystemd(machine);
      machine.program = locate("released_hail")!;
      machine.write(UNIT, (await machine.ok(["daemon", "unit"])).replace("[Install]", "Nice=1\n[Install]"));
      await systemd.systemctl("enable", "--now", "hail");
      const old = await supervised(machine, systemd);

      machine.program = HAIL;
      await machine.ok(command.split(" "));
      await supervised(machine, systemd, old);
      const { version, service } = await status(machine);
      assert.deepEqual([`hail ${version}`, service], [await machine.ok(["--version"]), "running"]);
      assert.match(machine.read(UNIT), /^Nice=1$/m);
    },
  );
}

Deno.test("launchd's service is installed, moved to this hail, stopped, started on demand and removed", async () => {
  await using machine = new Machine("a <b> & c");
  fakeLaunchctl(machine);
  const { table } = await startTelegram(machine, 100);
  const { token_file: _, ...withoutToken } = table;
  machine.configure({ telegram: withoutToken });
  const install = ["daemon", "install", "--launchd"];
  await machine.fails(3, install, /telegram gets its token .* token_file/, {
    env: { HAIL_TELEGRAM_TOKEN: BOT_TOKEN },
  });
  assert.ok(!machine.has(PLIST));

  machine.configure({ telegram: table });
  const isSupervised = async () =>
    assert.partialDeepStrictEqual(await status(machine), {
      pid: await machine.pid("service"),
      service: "running",
    });
  await machine.ok(["daemon", "start"]);
  machine.write("disabled", "");
  await machine.ok(install);
  await isSupervised();

  const plist = machine.read(PLIST);
  machine.write(PLIST, plist.replace(HAIL, "/gone/hail"));
  assert.match(await machine.ok(["daemon", "restart"]), /under launchd/);
  assert.equal(machine.read(PLIST), plist);
  await isSupervised();

  await machine.ok(["daemon", "stop"]);
  assert.partialDeepStrictEqual(await status(machine), { running: false, service: "stopped" });
  await machine.ok(["human", "notify", "-t", "Needed again"]);
  await isSupervised();
  await machine.ok(["daemon", "uninstall"]);
  await untilGone(...machine.daemons());
  assert.deepEqual([machine.has(PLIST), machine.has("loaded"), machine.daemons().length], [false, false, 4]);
});

Deno.test("without a manager, install writes nothing, and another supervisor keeps the daemon through a restart", async () => {
  await using machine = new Machine();
  machine.script("systemctl", 'echo "Failed to connect to bus: No medium found" >&2; exit 1');
  await machine.fails(
    6,
    ["daemon", "install", "--systemd"],
    /No medium found.*not su or sudo.*hail daemon run/,
  );
  assert.ok(!machine.has(UNIT));

  const first = machine.start(["daemon", "run"]);
  await until("it runs", async () => (await status(machine)).pid === first.pid);
  assert.equal((await machine.hail(["daemon", "run"])).code, 0);
  await machine.ok(["daemon", "restart"]);
  assert.equal((await first.done).code, 75);
  const second = machine.start(["daemon", "run"]);
  await until("it has taken over", async () => (await status(machine)).pid === second.pid);
  Deno.removeSync(machine.path(".hail/daemon.lock"));
  assert.equal((await second.done).code, 75);
});

Deno.test("a masked unit is refused, and no file of hail's takes the place of what a link to a device names", async () => {
  await using machine = new Machine();
  // A masked unit is a link to /dev/null, for which a pipe stands in.
  const pipe = machine.path("pipe");
  await succeeds(machine.spawn("mkfifo", [pipe]));
  Deno.mkdirSync(dirname(machine.path(UNIT)), { recursive: true });
  Deno.symlinkSync(pipe, machine.path(UNIT));
  await machine.fails(
    6,
    ["daemon", "install", "--systemd"],
    /not a regular file.*systemctl --user unmask hail/,
  );
  assert.throws(() => replaceFile(machine.path(UNIT), new Uint8Array(1)), /pipe is not a regular file/);
  assert.ok(Deno.statSync(pipe).isFifo);
});
