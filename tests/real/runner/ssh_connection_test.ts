import assert from "node:assert/strict";
import { fastForward, skippingClock } from "../../support/clock.ts";
import { startLink } from "../../support/link.ts";
import { jsonLines, Machine, messageIn } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const SSHD = needs("sshd");
const WORKING = 'echo x >>"$HOME/runs"; echo $$ >"$HOME/agent.pid"; sleep 300';
const far = (command: string, settings = {}) => ({ agents: { far: { host: "box", command, ...settings } } });

Deno.test("calls share one login, unless ssh_reuse is off", SSHD, async () => {
  await using machine = new Machine();
  const { logins, masters } = await startSshd(machine);
  machine.configure(far("echo OK", { ssh_reuse: false }));
  for (let i = 0; i < 2; i++) await machine.ok(["far", "x"]);
  assert.deepEqual([logins(), await masters()], [2, []]);
  machine.configure(far("echo OK"));
  for (let i = 0; i < 3; i++) assert.equal(await machine.ok(["far", "x"]), "OK");
  assert.equal(logins(), 3);
});

Deno.test(
  "a pinned key gets the message alone, and never rides the full key's connection",
  SSHD,
  async () => {
    await using machine = new Machine();
    const { far: host } = await startSshd(machine, {
      client: `ControlMaster auto\nControlPersist 5\nControlPath ${machine.root}/%C`,
    });
    host.script("pinned-command", 'cat >"$HOME/prompt"; echo "pinned, asked for $SSH_ORIGINAL_COMMAND"');
    const advisor = { preset: "claude", host: "pinned", forced_command: true };
    for (const ssh_reuse of [true, false]) {
      machine.configure({ ssh_reuse, agents: { ...far("echo full").agents, advisor } });
      assert.equal(await machine.ok(["far", "x"]), "full");
      assert.equal(await machine.ok(["advisor", "it's $HOME"]), "pinned, asked for true");
      assert.equal(await machine.ok(["far", "x"]), "full");
    }
    assert.match(host.read("prompt"), /^\[hail\] from: user/);
    assert.equal(messageIn(host.read("prompt")), "it's $HOME");
    await machine.fails(2, ["advisor", "x", "--model", "m"], /pinned key/);
    host.script("pinned-command", "echo I am pinned");
    machine.configure(far("cat", { host: "pinned" }));
    await machine.fails(6, ["far", "x"], /did not run hail's script[^]*forced_command = true/);
  },
);

Deno.test("a pinned command is never run twice, and hail admits that it cannot stop it", SSHD, async () => {
  await using machine = new Machine();
  const { far: host } = await startSshd(machine);
  machine.configure({ agents: { advisor: { preset: "claude", host: "pinned", forced_command: true } } });
  host.script(
    "pinned-command",
    'echo x >>"$HOME/runs"; echo "ssh: connect to host db: Connection refused" >&2; exit 255',
  );
  await machine.fails(75, ["advisor", "x"], /or the pinned command exited 255.*Connection refused/);
  assert.equal(host.lines("runs").length, 1);
  host.script("pinned-command", 'echo $$ >"$HOME/agent.pid"; exec sleep 300');
  await machine.fails(75, ["advisor", "x", "--timeout", "2"], /may still be running on pinned/);
  await host.pid("agent");
});

Deno.test("the user's SSH config cannot derail a call", SSHD, async () => {
  await using machine = new Machine();
  const { port } = await startSshd(machine);
  const hostile = [
    "IgnoreUnknown UseKeychain",
    "UseKeychain yes",
    "RequestTTY force",
    "RemoteCommand tmux attach",
    "SessionType none",
    "StdinNull yes",
    "ForkAfterAuthentication yes",
    "PermitLocalCommand yes",
    "LocalCommand echo local noise",
    `LocalForward ${port} 127.0.0.1:${port}`,
    "ExitOnForwardFailure yes",
    "LogLevel DEBUG3",
  ];
  machine.write(".ssh/config", `${hostile.join("\n")}\n${machine.read(".ssh/config")}`, 0o600);
  machine.configure(far("tail -n 2"));
  assert.equal(await machine.ok(["far", "~.\nstill here"]), "~.\nstill here");
});

Deno.test("the far side's start-up files, folder, PATH and variables are as expected", SSHD, async () => {
  await using machine = new Machine();
  const { far: host } = await startSshd(machine);
  host.write(".bashrc", "printf 'Welcome'; echo 'Authorized use only' >&2");
  host.script("my tools/where", 'echo "$PWD $HAIL_SELF $HAIL_THREAD $HAIL_HOP"');
  machine.configure(far("where", { path: ["~/my tools"] }));
  assert.equal(await machine.ok(["far", "x", "--thread", "t1"]), `${host.home} far t1 1`);
  assert.match(await machine.ok(["far", "x", "--cwd", "~/my tools"]), /\/my tools far/);
  await machine.fails(6, ["far", "x", "--cwd", "gone"], /no folder gone on box/);
});

Deno.test("a connection that breaks ends the agent, which is not asked again", SSHD, async () => {
  await using machine = new Machine();
  const { far: host, port, configure } = await startSshd(machine);
  await using link = await startLink(port);
  configure("", link.port);
  machine.configure(far(WORKING));
  const hail = machine.start(["far", "x"]);
  const agent = await host.pid("agent");
  link.cut();
  const { code, stderr } = await hail.done;
  assert.equal(code, 75);
  assert.match(stderr, /connection to box broke|connection to box failed/);
  await untilGone(agent);
  assert.equal(host.lines("runs").length, 1);
});

Deno.test("a connection that falls silent ends the agent too", SSHD, async () => {
  await using machine = new Machine();
  const { far: host, port, configure } = await startSshd(machine);
  await using link = await startLink(port);
  configure("", link.port);
  const clock = await skippingClock(machine);
  // The far side counts the silence in sleeps of a second.
  host.script("sleep", '[ "$1" = 1 ] && [ -e "$HOME/silent" ] && set -- 0.1; exec /bin/sleep "$@"');
  machine.configure(far(WORKING, { timeout: 3 }));
  const hail = machine.start(["far", "x"]);
  const agent = await host.pid("agent");
  link.fallSilent();
  host.write("silent", "");
  await untilGone(agent);
  assert.match((await fastForward(clock, hail.done)).stderr, /timed out.*may still be running on box/);
});

Deno.test(
  "a frozen shared connection fails one call at a deadline, and the next connects afresh",
  SSHD,
  async () => {
    await using machine = new Machine();
    const { masters, far: host } = await startSshd(machine);
    const clock = await skippingClock(machine);
    machine.configure(far('echo x >>"$HOME/runs"; echo OK'));
    await machine.ok(["far", "x"]);
    const [master] = await masters();
    machine.write("master.pid", `${master}\n`);
    signal(master, "SIGSTOP");
    const clients = () => machine.lines("../sockets").length;
    const before = clients();
    const hail = machine.start(["far", "x"]);
    await until("ssh has started", () => clients() > before);
    // Clients from 9.4 on notice by themselves, and connect afresh.
    const { code, stderr } = await fastForward(clock, hail.done);
    assert.ok(code === 0 || (code === 75 && /did not answer in time/.test(stderr)), stderr);
    assert.equal(await machine.ok(["far", "x"]), "OK");
    assert.equal(host.lines("runs").length, code === 0 ? 3 : 2);
  },
);

Deno.test("a shared connection through a proxy command survives the call that opened it", SSHD, async () => {
  await using machine = new Machine();
  const { port, configure, logins } = await startSshd(machine);
  configure(
    `Host box\n  ProxyCommand ssh -W 127.0.0.1:${port} jump\nHost jump\n  IdentityFile ${
      machine.path(".ssh/full")
    }`,
  );
  machine.configure(far("echo OK"));
  for (let i = 0; i < 3; i++) assert.equal(await machine.ok(["far", "x"]), "OK");
  assert.equal(logins(), 2);
});

Deno.test("a very long home folder still gets a shared connection", SSHD, async () => {
  await using machine = new Machine("h".repeat(120));
  const { logins } = await startSshd(machine);
  machine.configure(far("echo OK"));
  for (let i = 0; i < 2; i++) {
    assert.equal(await machine.ok(["far", "x"], { env: { TMPDIR: machine.home } }), "OK");
  }
  assert.equal(logins(), 1);
});

Deno.test("six calls at once all run once through an sshd that allows two", SSHD, async () => {
  await using machine = new Machine();
  const { far: host } = await startSshd(machine, { server: "MaxStartups 2\nMaxSessions 2" });
  machine.configure(
    far('echo x >>"$HOME/runs"; until [ "$(wc -l <"$HOME/runs")" -ge 6 ]; do sleep 0.1; done; echo OK'),
  );
  assert.deepEqual(
    await Promise.all(Array.from({ length: 6 }, () => machine.ok(["far", "x"]))),
    Array(6).fill("OK"),
  );
  assert.equal(host.lines("runs").length, 6);
});

Deno.test("doctor tells each fault from the others, prints its fix, and runs no agent", SSHD, async () => {
  await using machine = new Machine();
  const { far: host, configure } = await startSshd(machine);
  await using closed = await startLink(1);
  await closed[Symbol.asyncDispose]();
  configure(
    `Host down\n  Port ${closed.port}\nHost stranger\n  HostKeyAlias unseen\nHost keyless\n  IdentityFile none`,
  );
  const RAN = 'touch "$HOME/ran"';
  for (
    const name of ["claude", "pinned-command", ".local/bin/hermes", ".nvm/versions/node/v22/bin/fakenode"]
  ) {
    host.script(name, RAN);
  }
  host.write("tools/codex", "#!/usr/bin/env fakenode\n", 0o755);
  const cases: Record<string, [object, number, RegExp]> = {
    fine: [{ host: "box" }, 0, /tools\/claude on box/],
    pin: [{ host: "pinned", forced_command: true }, 0, /accepts the key/],
    down: [{ host: "down" }, 75, /down is unreachable.*refused[^]*ssh down true/],
    keyless: [{ host: "keyless" }, 6, /refused the SSH key[^]*ssh-copy-id keyless/],
    keyless2: [{ host: "keyless", forced_command: true }, 6, /refused the SSH key/],
    stranger: [{ host: "stranger" }, 6, /host key of stranger is unknown[^]*ssh stranger true/],
    hermes: [
      { host: "box", preset: "hermes" },
      6,
      /hermes is not on the non-interactive PATH on box[^]*path = \["~\/.local\/bin"\]/,
    ],
    codex: [
      { host: "box", preset: "codex" },
      6,
      /interpreter fakenode[^]*path = \["~\/.nvm\/versions\/node\/v22\/bin"\]/,
    ],
  };
  const entries = Object.entries(cases);
  machine.configure({
    agents: Object.fromEntries(entries.map(([name, [agent]]) => [name, { preset: "claude", ...agent }])),
  });
  const { code, stdout } = await machine.hail(["doctor", "--json"]);
  assert.equal(code, 1);
  assert.deepEqual(
    jsonLines(stdout).map(({ name, ok }) => [name, ok]),
    entries.map(([name, [, code]]) => [name, code === 0]),
  );
  for (const { name, detail } of jsonLines(stdout)) assert.match(detail, cases[name][2]);
  for (const [name, [, code, reason]] of entries) {
    if (code !== 0) await machine.fails(code, [name, "x"], reason);
  }
  assert.ok(!host.has("ran"));
});

Deno.test("a call leaves no process of hail's own on the far side", SSHD, async () => {
  await using machine = new Machine();
  const { far: host } = await startSshd(machine);
  machine.configure(
    far("ps -A -o pid= -o pgid= | awk -v g=\"$(ps -o pgid= -p $$)\" '$2 == g + 0 { print $1 }'"),
  );
  const group = (await machine.ok(["far", "x"])).split("\n").map(Number);
  assert.ok(group.length > 3, `${host.home}: ${group}`);
  await until("the far side is empty", () => !group.some(isAlive));
});
