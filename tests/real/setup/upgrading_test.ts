import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import { VERSION } from "../../../src/runner/self.ts";
import {
  archiveOf,
  COMMAND,
  copiesIn,
  installedVersion,
  INSTALLER,
  lightBuild,
  scriptedBuild,
  scriptedRelease,
  STORE,
  succeeds,
} from "../../support/archives.ts";
import { snapshot } from "../../support/installing.ts";
import { gate, Machine } from "../../support/machine.ts";
import { speakMcp } from "../../support/mcp.ts";
import { locate, needs } from "../../support/programs.ts";
import { signal, untilGone } from "../../support/waiting.ts";

const install = (machine: Machine, ...args: string[]) => machine.spawn(INSTALLER, args);

async function refuses(machine: Machine, args: string[], reason: RegExp, expected = 1) {
  const { code, stdout, stderr } = await install(machine, ...args).done;
  assert.match(stderr, reason);
  assert.deepEqual([code, stdout], [expected, ""]);
}

/** Serves `folder` as GitHub does the latest release: behind a redirect. */
function serveRelease(machine: Machine, folder: string) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
    const [, place, name] = /^(.*)\/([^/]*)$/.exec(new URL(url).pathname)!;
    if (place === "/releases/latest/download") {
      return Response.redirect(new URL(`/releases/download/v1/${name}`, url));
    }
    const body = place === "/releases/download/v1" &&
      await Deno.readFile(`${folder}/${name}`).catch(() => {});
    return body ? new Response(body) : new Response("Not found", { status: 404 });
  });
  machine.defer(() => server.shutdown());
  return `http://127.0.0.1:${server.addr.port}/releases`;
}

Deno.test("a release gives this machine's archive, and only with its checksum", needs("curl"), async () => {
  await using machine = new Machine();
  const archive = await scriptedRelease(machine, "1.0.0");
  const sums = `${dirname(archive)}/SHA256SUMS`;
  const other = `${"0".repeat(64)}  hail-9.9.9-x86_64-pc-windows-msvc.tar.gz\n`;
  machine.write(sums, other + machine.read(sums));
  const releases = serveRelease(machine, dirname(archive));
  const direct = `${releases}/download/v1/${basename(archive)}`;

  const piped = machine.spawn("sh", ["-s", "--", `${releases}/latest`], { stdin: machine.read(INSTALLER) });
  assert.match(
    await succeeds(piped),
    /^Installed hail 1\.0\.0 as .*\n.*put .*\.local\/bin at the front of PATH/,
  );
  for (
    const [at, source] of [`${releases}/tag/v1`, direct, dirname(archive), `file://${archive}`].entries()
  ) {
    await succeeds(install(machine, source, `--prefix=other ${at}/`));
    assert.equal(await installedVersion(machine, `other ${at}/bin/hail`), "hail 1.0.0");
  }

  Deno.copyFileSync(await scriptedRelease(machine, "6.6.6"), archive);
  for (const source of [`${releases}/latest`, direct, archive]) {
    await refuses(machine, [source], /does not match its checksum/);
  }
  machine.write(sums, other);
  await refuses(machine, [`${releases}/latest`], /has no archive for/);
  await refuses(machine, [direct], /no SHA256SUMS beside .* lists it/);
  await refuses(machine, [`${releases}/tag/v2`], /could not get .*v2\/SHA256SUMS/);
  assert.equal(await installedVersion(machine), "hail 1.0.0");
});

Deno.test("BusyBox alone installs a release", needs("busybox"), async () => {
  await using machine = new Machine();
  await succeeds(machine.spawn(locate("busybox")!, ["--install", "-s", machine.path("tools")]));
  machine.env.PATH = machine.path("tools");
  for (const version of ["1.0.0", "2.0.0", "3.0.0"]) {
    const build = scriptedBuild(machine, `echo hail ${version}`);
    const releases = serveRelease(machine, dirname(await archiveOf(machine, build)));
    await succeeds(machine.spawn(machine.path("tools/sh"), [INSTALLER, `${releases}/latest`]));
    assert.equal(await installedVersion(machine), `hail ${version}`);
  }
  assert.equal(copiesIn(machine).length, 2);
});

Deno.test("what runs keeps its files through upgrades, and what was registered outlasts them", async () => {
  await using machine = new Machine();
  const archive = await archiveOf(machine, lightBuild(machine));
  const hail = (...args: string[]) => succeeds(machine.spawn(machine.path(COMMAND), args));
  machine.fake("echo pong");
  await succeeds(install(machine, archive));
  const [first] = copiesIn(machine);
  const written = [
    await hail("install", "mcp", "--print"),
    await hail("install", "claude-code", "--approvals", "--print"),
    await hail("daemon", "unit", "--systemd"),
    await hail("daemon", "unit", "--launchd"),
  ];
  for (const text of written) assert.ok(text.includes(machine.path(COMMAND)) && !text.includes(STORE), text);
  assert.ok(written[1].includes(JSON.stringify({ command: [machine.path(COMMAND)] })));
  await hail("install", "mcp", "--write");
  await hail("daemon", "start");
  const server = speakMcp(machine.spawn(machine.path(COMMAND), ["mcp"], { stdin: null }));
  await server.answerTo(1);

  for (let round = 0; round < 3; round++) await succeeds(install(machine, archive));
  assert.equal(copiesIn(machine).length, 3, "the running one, the previous one and the new one");
  // The old server loads code that it has not needed yet, and starts a worker.
  const sent = await server.call("hail_send", { agent: "fake", message: "ping" });
  assert.match(await hail("wait", sent.data.task ?? sent.data.id), /pong/);
  server.endInput();
  await server.done;
  await succeeds(install(machine, archive));
  assert.ok(copiesIn(machine).includes(first), "the daemon still runs from it");

  await hail("daemon", "stop");
  await untilGone(...machine.daemons());
  await succeeds(install(machine, archive));
  assert.equal(copiesIn(machine).length, 2);
  assert.ok(!copiesIn(machine).includes(first));
  assert.match(await hail("doctor"), /^ok +mcp:project/m);
  assert.equal(await installedVersion(machine), `hail ${VERSION}`);
});

Deno.test("hail starts at every moment of upgrades that race each other", async () => {
  await using machine = new Machine();
  const archive = await scriptedRelease(machine, "1.0.0");
  await succeeds(install(machine, archive));
  for (let round = 0; round < 2; round++) {
    const user = machine.spawn("sh", [
      "-c",
      `until [ -e done${round} ]; do ${COMMAND} >/dev/null || exit; done`,
    ]);
    await Promise.all([1, 2, 3, 4].map(() => succeeds(install(machine, archive))));
    machine.write(`done${round}`, "");
    await succeeds(user);
  }
  await succeeds(install(machine, archive));
  assert.equal(copiesIn(machine).length, 2);
});

Deno.test("a failed upgrade changes nothing", async () => {
  await using machine = new Machine();
  await succeeds(install(machine, await scriptedRelease(machine, "1.0.0")));
  const before = snapshot(machine.path(".local"));
  const whole = await scriptedRelease(machine, "2.0.0");
  const cut = machine.write("cut.tar.gz", Deno.readFileSync(whole).slice(0, -6));
  await refuses(machine, [cut], /could not be unpacked/);
  await refuses(machine, [whole, "--sha256", "00"], /does not match its checksum/);
  await refuses(machine, [await archiveOf(machine, machine.path("tools"))], /holds no program named hail/);
  for (const body of ["echo 'Illegal instruction' >&2; exit 132", "echo Something else"]) {
    const archive = await archiveOf(machine, scriptedBuild(machine, body));
    await refuses(machine, [archive], /does not run here \((Illegal instruction|Something else)\)/);
  }
  await refuses(machine, [`file://${machine.home}/nowhere`], /could not clone/);
  await refuses(machine, ["nothing"], /is no archive, release or git URL/, 2);
  await refuses(machine, [whole, "--prefix"], /--prefix needs a value/, 2);
  await refuses(machine, [], /give a SOURCE/, 2);
  assert.deepEqual(snapshot(machine.path(".local")), before);
});

Deno.test("an upgrade that is stopped or killed leaves the old hail, and the next one clears up", async () => {
  await using machine = new Machine();
  const old = await scriptedRelease(machine, "1.0.0");
  await succeeds(install(machine, old));
  const slow = await archiveOf(machine, scriptedBuild(machine, `echo $$ >"$HOME/trial.pid"; ${gate()}`));
  for (const [name, left] of [["SIGTERM", 1], ["SIGKILL", 2]] as const) {
    const upgrade = install(machine, slow);
    const trial = await machine.pid("trial");
    signal(-upgrade.pid, name);
    await upgrade.done;
    await untilGone(trial);
    Deno.removeSync(machine.path("trial.pid"));
    assert.equal(await installedVersion(machine), "hail 1.0.0");
    assert.equal(copiesIn(machine).length, left);
  }
  const abandoned = copiesIn(machine).find((copy) => machine.has(`${STORE}/${copy}/.work`));
  await succeeds(install(machine, old));
  assert.ok(abandoned && !copiesIn(machine).includes(abandoned));
});

Deno.test("the installer replaces and removes nothing that is not its own", async () => {
  await using machine = new Machine();
  const archive = await scriptedRelease(machine, "1.0.0");
  machine.script("file/bin/hail", "echo mine");
  machine.write("folder/bin/hail/notes", "mine");
  machine.write("store/lib/hail/notes", "mine");
  Deno.mkdirSync(machine.path("link/bin"), { recursive: true });
  Deno.symlinkSync("/nowhere/venv/bin/hail", machine.path("link/bin/hail"));
  const before = snapshot(machine.home);
  for (const prefix of ["file", "folder", "link", "store"]) {
    await refuses(machine, [archive, "--prefix", prefix], /this installer did not put/);
  }
  assert.deepEqual(snapshot(machine.home), before);

  await succeeds(install(machine, archive));
  const mine = [`${STORE}/notes`, `${STORE}/copy-1-2.saved/hail`, ".local/bin/other"];
  for (const path of mine) machine.write(path, "mine");
  for (let round = 0; round < 2; round++) await succeeds(install(machine, archive));
  for (const path of mine) assert.equal(machine.read(path), "mine");
});
