// hail's code for Windows, run on this system. Shell scripts stand in for cmd.exe, taskkill.exe and Git's sh.exe,
// so this shows what hail starts and with which arguments, and not what Windows then does.

import assert from "node:assert/strict";
import { openFolderLock } from "../../../src/base/files.ts";
import { asAsk } from "../../../src/calls/ask.ts";
import type { AskRequest } from "../../../src/calls/request.ts";
import { submit } from "../../../src/calls/submit.ts";
import { loadConfig } from "../../../src/config/config.ts";
import { environmentOf, hailHome } from "../../../src/config/environment.ts";
import { Endpoint } from "../../../src/daemon/endpoint.ts";
import { askDaemon, connectToDaemon } from "../../../src/ipc/client.ts";
import { startDaemon } from "../../../src/ipc/start.ts";
import { Runner } from "../../../src/runner/runner.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { checkAgent } from "../../../src/setup/doctor.ts";
import { Journal } from "../../../src/store/journal.ts";
import { fixture, Machine, messageIn } from "../../support/machine.ts";
import { isAlive, until, untilGone } from "../../support/waiting.ts";

const MESSAGE = 'First line\n"a" & b %PATH%';
const RECORDER = `printf '%s\\0' "$@" >"$USERPROFILE/arguments"; /bin/cat >"$USERPROFILE/input"; echo Done.`;
const NEVER = new AbortController().signal;

function windowsOn(machine: Machine, more: Record<string, string> = {}) {
  const variables = {
    UserProfile: machine.home,
    Path: `${machine.path("My Tools")};${machine.path("Git/cmd")}`,
    SystemRoot: machine.path("Windows"),
    ...more,
  };
  return environmentOf(variables, machine.home, SYSTEM_CLOCK, "windows");
}

function installGit(machine: Machine) {
  machine.write("Git/cmd/git.exe", "");
  machine.script("Git/bin/sh.exe", 'HOME=$USERPROFILE PATH=/usr/bin:/bin exec /bin/sh "$@"');
}

async function askOn(machine: Machine, request: Partial<AskRequest> = {}, signal = NEVER) {
  const environment = windowsOn(machine);
  const [runner, journal] = [new Runner(environment), new Journal(hailHome(environment), environment.clock)];
  const config = await loadConfig(environment);
  const services = { environment, config, runner, journal: () => journal, warn() {}, face: "cli" as const };
  try {
    return await submit({ agent: "fake", message: MESSAGE, ...request }, services, asAsk({ signal }));
  } finally {
    await runner.close();
    journal.close();
  }
}

const argumentsOn = (machine: Machine) => machine.read("arguments").split("\0").slice(0, -1);

Deno.test("a batch file in a folder with a space gets its read-only flag, and the message whole on stdin", async () => {
  await using machine = new Machine();
  machine.write("My Tools/fake.cmd", "@python fake.py %*");
  machine.script("Windows/System32/cmd.exe", RECORDER);
  machine.write(
    ".config/hail/presets/mine.toml",
    'description = "Mine"\nargs = ["run"]\n[advice]\nargs = ["--read-only"]',
  );
  machine.configure({ agents: { fake: { preset: "mine", bin: "fake" } } });
  assert.equal((await askOn(machine, { mode: "advice" })).reply, "Done.");
  const file = machine.path("My Tools/fake.cmd").replaceAll("/", "\\");
  assert.deepEqual(argumentsOn(machine), ["/d", "/v:off", "/s", "/c", `""${file}" run --read-only"`]);
  assert.equal(messageIn(machine.read("input")).trim(), MESSAGE);
});

Deno.test("a message as an argument is refused for a batch file, and arrives whole past npm's shim", async () => {
  await using machine = new Machine();
  machine.write("My Tools/hermes.cmd", "@python hermes.py %*");
  machine.script("Windows/System32/cmd.exe", RECORDER);
  machine.configure({ agents: { fake: { preset: "hermes" } } });
  await assert.rejects(askOn(machine), {
    kind: "could_not_run",
    message: /cmd.exe.*Nothing ran.*message_via/,
  });
  assert.ok(!machine.has("arguments"));

  machine.write("My Tools/hermes.cmd", fixture("npm_shims/program.cmd"));
  machine.script("My Tools/node_modules/fake/fake.exe", RECORDER);
  await askOn(machine);
  assert.ok(argumentsOn(machine).some((word) => word.startsWith("--query=") && word.includes(MESSAGE)));
});

Deno.test("advice that needs a preset's script runs nothing without sh, and with Git's has all its switches", async () => {
  await using machine = new Machine();
  machine.write("My Tools/claude.cmd", fixture("npm_shims/script.cmd"));
  machine.script("My Tools/claude", RECORDER.replace("/bin/cat", "/usr/bin/head -n 1"));
  machine.write(".claude/settings.json", "{}");
  machine.configure({ agents: { fake: { preset: "claude" } } });
  await assert.rejects(askOn(machine, { mode: "advice" }), {
    kind: "could_not_run",
    message: /Git for Windows/,
  });
  assert.ok(!machine.has("arguments"));

  installGit(machine);
  await askOn(machine, { mode: "advice" });
  const given = argumentsOn(machine);
  assert.deepEqual(given.slice(-7, -3), [
    "--tools",
    "Read,Grep,Glob",
    "--settings",
    machine.path(".claude/hail-advice.json"),
  ]);
  assert.deepEqual(JSON.parse(machine.read(".claude/hail-advice.json")), { disableAllHooks: true });
  assert.equal(JSON.parse(given[given.indexOf("--mcp-config") + 1]).mcpServers.hail.args.at(-1), "mcp");
});

Deno.test("a command agent runs in Git's sh, and doctor finds programs as an ask would", async () => {
  await using machine = new Machine();
  installGit(machine);
  const program = machine.write("My Tools/goose.exe", "");
  machine.configure({
    agents: {
      fake: { command: String.raw`printf '%s' 'a\\b "c"' "$HAIL_COMMAND"` },
      goose: { preset: "goose" },
      pi: { preset: "pi" },
    },
  });
  assert.equal((await askOn(machine)).reply, String.raw`a\\b "c"`);
  const config = await loadConfig(windowsOn(machine));
  const check = (name: string) =>
    checkAgent(config.agents.get(name)!, config, new Runner(windowsOn(machine)), NEVER);
  assert.equal((await check("goose")).detail, program);
  assert.match((await check("pi")).detail, /the program pi is not on the PATH/);
});

for (const works of [true, false]) {
  Deno.test(`an agent is ended through taskkill, ${works ? "with its tree" : "and a failure is reported"}`, async () => {
    await using machine = new Machine();
    machine.script("My Tools/goose.exe", "/bin/sleep 600 & echo $! >child.pid; echo $$ >agent.pid; wait");
    const end = `[ "$1 $3 $4" = "/PID /T /F" ] && kill -0 "$2" && kill -KILL "-$2"`;
    machine.script("Windows/System32/taskkill.exe", works ? end : "exit 1");
    machine.configure({ agents: { fake: { preset: "goose" } } });
    const stop = new AbortController();
    const failure = askOn(machine, {}, stop.signal).then(() => "", ({ message }) => message);
    const [agent, child] = [await machine.pid("agent"), await machine.pid("child")];
    stop.abort();
    assert.equal(/may still be/.test(await failure), !works);
    await untilGone(agent, ...works ? [child] : []);
  });
}

Deno.test("a worker is started without a shell, and is not waited for", async () => {
  await using machine = new Machine();
  const runner = new Runner(windowsOn(machine, { ...machine.env, DENO_DIR: Deno.env.get("DENO_DIR")! }));
  await startDaemon(runner, true);
  await runner.close();
  const [pid] = machine.daemons();
  assert.ok(isAlive(pid));
  await machine.ok(["daemon", "stop"]);
  await untilGone(pid);
});

Deno.test("a folder's lock is a file inside it", async () => {
  await using machine = new Machine();
  using first = openFolderLock(machine.home, "windows");
  using second = openFolderLock(machine.home, "windows");
  assert.deepEqual([first.statSync().isFile, first.tryLockSync(true), second.tryLockSync(true)], [
    true,
    true,
    false,
  ]);
});

async function endpointOn(machine: Machine) {
  Deno.mkdirSync(machine.path(".hail"));
  const endpoint = (await Endpoint.claim(windowsOn(machine), NEVER))!;
  const requests: unknown[] = [];
  endpoint.serve((request, client) => {
    requests.push(request);
    client.send({ status: { pid: 7 } });
  }, () => {});
  machine.defer(() => endpoint.close());
  return { endpoint, requests, address: () => JSON.parse(machine.read(".hail/daemon.address")) };
}

Deno.test("the daemon's loopback port serves only who has read its owner-only file", async () => {
  await using machine = new Machine();
  const { endpoint, requests, address } = await endpointOn(machine);
  assert.equal(Deno.statSync(endpoint.path).mode! & 0o777, 0o600);
  using _silent = await Deno.connect({ hostname: "127.0.0.1", port: address().port });
  for (const greeting of ["", "0".repeat(64), address().daemonSecret]) {
    using stranger = await Deno.connect({ hostname: "127.0.0.1", port: address().port });
    await stranger.write(new TextEncoder().encode(greeting + '{"op":"stop"}\n'.repeat(9)));
    assert.equal(await stranger.read(new Uint8Array(99)).catch(() => null), null);
  }
  assert.deepEqual([requests, endpoint.clients.size], [[], 0]);
  assert.deepEqual(await askDaemon(windowsOn(machine), "status"), { pid: 7 });

  Deno.removeSync(endpoint.path);
  assert.ok(await endpoint.restoreSocket());
  assert.deepEqual(await askDaemon(windowsOn(machine), "status"), { pid: 7 });
  assert.deepEqual(requests, [{ op: "status" }, { op: "status" }]);
  await until("the clients have gone", () => endpoint.clients.size === 0);
});

Deno.test("a client does not take another program on the port for the daemon", async () => {
  await using machine = new Machine();
  const { address } = await endpointOn(machine);
  using other = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  machine.write(".hail/daemon.address", JSON.stringify({ ...address(), port: other.addr.port }));
  const echoed = other.accept().then((socket) => socket.readable.pipeTo(socket.writable)).catch(() => {});
  assert.equal(await connectToDaemon(windowsOn(machine), () => {}), undefined);
  await echoed;
});

Deno.test("the daemon does not listen where other users might read its secrets", async () => {
  await using machine = new Machine();
  const environment = windowsOn(machine, { HAIL_HOME: machine.env.TMPDIR });
  await assert.rejects(Endpoint.claim(environment, NEVER), /outside your profile.*Set HAIL_HOME/);
  assert.ok(!machine.has("../tmp/daemon.address"));
});
