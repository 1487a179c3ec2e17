import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { VERSION } from "../../../src/runner/self.ts";
import {
  archiveOf,
  COMMAND,
  copiesIn,
  installedVersion,
  lightBuild,
  scriptedBuild,
  scriptedRelease,
  STORE,
  succeeds,
} from "../../support/archives.ts";
import { startLink } from "../../support/link.ts";
import { gate, Machine, ROOT } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

/** An sshd whose logins first run the far side's script `login`, as they would a start-up file. */
async function startFarSide(near: Machine) {
  const far = new Machine();
  near.defer(() => far[Symbol.asyncDispose]());
  const onLogin = (lines: string, shell = "/bin/sh") =>
    far.script("./login", `${lines}\nexec ${shell} -c "$SSH_ORIGINAL_COMMAND"`);
  return { ...await startSshd(near, { into: far, server: `ForceCommand ${onLogin("")}` }), onLogin };
}

Deno.test(
  "hail copies itself to a machine with BusyBox alone, and runs there",
  needs("sshd", "busybox"),
  async () => {
    await using near = new Machine();
    const { far, onLogin } = await startFarSide(near);
    Deno.mkdirSync(far.path("busybox"));
    await succeeds(far.spawn(locate("busybox")!, ["--install", "-s", far.path("busybox")]));
    // /bin/sh cannot be replaced here, so BusyBox's own runs the installer in upgrading_test.ts.
    onLogin("PATH=$HOME/busybox");
    const said = await near.ok(["deploy", "box"]);
    assert.ok(said.startsWith(`box: Installed hail ${VERSION} as ${far.path(COMMAND)}\n`), said);

    far.fake("echo pong");
    assert.equal(await succeeds(near.spawn("ssh", ["box", `${far.path(COMMAND)} fake ping`])), "pong");
    assert.deepEqual(globSync("tmp/*", { cwd: near.root }), []);
  },
);

Deno.test("a second deploy upgrades, under a prefix with awkward characters", needs("sshd"), async () => {
  await using near = new Machine();
  const { far } = await startSshd(near);
  const prefix = `it's $my "tools"`;
  await near.ok(["deploy", "box", "--from", await scriptedRelease(near, "0.1.0"), "--prefix", `~/${prefix}`]);
  const archive = await archiveOf(near, lightBuild(near));
  assert.match(
    await near.ok(["deploy", "box", "--from", archive, "--prefix", prefix]),
    /hail daemon restart/,
  );
  assert.equal(await installedVersion(far, `${prefix}/bin/hail`), `hail ${VERSION}`);
  assert.ok(!far.has(".local"));
});

for (const shell of ["fish", "tcsh", "zsh"]) {
  Deno.test(
    `a deploy survives ${shell} as the login shell, and its noise`,
    needs("sshd", shell),
    async () => {
      await using near = new Machine();
      const { far, onLogin } = await startFarSide(near);
      onLogin("printf 'Welcome'; echo 'Authorized use only' >&2; cd /", locate(shell));
      const { code, stdout, stderr } = await near.hail([
        "deploy",
        "box",
        "--from",
        await scriptedRelease(near, "1.0.0"),
      ]);
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stdout + stderr, /Welcome|Authorized/);
      assert.equal(await installedVersion(far), "hail 1.0.0");
    },
  );
}

Deno.test("another OS or CPU needs its own archive, and is sent no other", needs("sshd"), async () => {
  await using near = new Machine();
  const { far } = await startSshd(near);
  const pose = (system: string, cpu: string) =>
    far.script(
      "uname",
      `case $1 in -s) echo ${system} ;; -m) echo ${cpu} ;; *) echo ${system} ${cpu} ;; esac`,
    );
  pose("Darwin", "arm64");
  await near.fails(
    2,
    ["deploy", "box"],
    /box is aarch64-apple-darwin, .* --from hail-[\d.]+-aarch64-apple-darwin\.tar\.gz/,
  );
  await near.fails(
    2,
    ["deploy", "box", "--from", await scriptedRelease(near, "1.0.0")],
    /box is aarch64-apple-darwin/,
  );
  assert.ok(!far.has(".local"));

  const fitting = await archiveOf(near, scriptedBuild(near, "echo hail 2.0.0"), "aarch64-apple-darwin");
  await near.ok(["deploy", "box", "--from", fitting]);
  assert.equal(await installedVersion(far), "hail 2.0.0");
  pose("FreeBSD", "amd64");
  await near.fails(6, ["deploy", "box"], /On box: there is no build for FreeBSD amd64/);
});

Deno.test("a hail that cannot run there, as on musl, leaves the old one", needs("sshd"), async () => {
  await using near = new Machine();
  const { far } = await startSshd(near);
  await near.ok(["deploy", "box", "--from", await scriptedRelease(near, "1.0.0")]);
  // As on musl, the loader that the program names is missing.
  const build = scriptedBuild(near, "");
  const program = Deno.readFileSync("/bin/true");
  program.set(
    new TextEncoder().encode("/no-linux"),
    new TextDecoder("latin1").decode(program).indexOf("/ld-linux"),
  );
  near.write(`${build}/hail`, program, 0o755);
  far.script("ldd", "echo 'musl libc (x86_64)' >&2; exit 1");
  const args = ["deploy", "box", "--from", await archiveOf(near, build)];
  await near.fails(6, args, /nothing was installed. On box: the new hail does not run here .* has musl/);
  assert.equal(await installedVersion(far), "hail 1.0.0");
  assert.equal(copiesIn(far).length, 1);
});

Deno.test(
  "a cut connection or Ctrl-C during the upload leaves the old hail, and no litter",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far, port, configure } = await startSshd(near);
    await near.ok(["deploy", "box", "--from", await scriptedRelease(near, "1.0.0")]);
    // More than the connection's buffers hold, so that the upload cannot end while the far side does not read.
    const build = scriptedBuild(near, "echo hail 2.0.0");
    await succeeds(near.spawn("sh", ["-c", "head -c 9000000 /dev/urandom >ballast"], { cwd: build }));
    const archive = await archiveOf(near, build);
    far.script("cat", `[ $# -gt 0 ] || { touch "$HOME/reading"; ${gate()}; }; exec /bin/cat "$@"`);
    await using link = await startLink(port);
    configure("", link.port);

    for (
      const [ending, code, message] of [["cut", 75, /connection to box broke/], [
        "Ctrl-C",
        130,
        /SIGINT/,
      ]] as const
    ) {
      const deploy = near.start(["deploy", "box", "--from", archive]);
      await until("the far side is about to read", () => far.has("reading"));
      if (ending === "cut") link.cut();
      else deploy.kill("SIGINT");
      const ended = await deploy.done;
      assert.equal(ended.code, code, ended.stderr);
      assert.match(ended.stderr, message);
      far.write("go", "");
      await until("the far side has cleaned up", () => copiesIn(far).length === 1);
      assert.equal(await installedVersion(far), "hail 1.0.0");
      for (const name of ["go", "reading"]) Deno.removeSync(far.path(name));
    }
  },
);

Deno.test(
  "a deploy replaces no other program, and gets nowhere with a pinned key",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far } = await startSshd(near);
    const from = ["--from", await archiveOf(near, lightBuild(near))];
    far.script(COMMAND, "echo mine");
    await near.fails(6, ["deploy", "box", ...from], /On box: .*bin\/hail is there already/);
    assert.equal(await installedVersion(far), "mine");
    far.script("pinned-command", "echo advice only");
    await near.fails(6, ["deploy", "pinned", ...from], /did not run hail's script/);
    assert.ok(!far.has(STORE));
  },
);

Deno.test("an agent, a bad host, a bad archive and a run from source are refused before ssh starts", async () => {
  await using near = new Machine();
  near.script("ssh", 'touch "$HOME/connected"');
  near.fake("true", {}, { policy: { cli_access: "all" } });
  for (const env of [{ HAIL_SELF: "fake" }, { CLAUDECODE: "1" }] as Record<string, string>[]) {
    await near.fails(7, ["deploy", "box"], /only the person can deploy hail/, { env });
  }
  await near.fails(2, ["deploy", "box two"], /is no host/);
  await near.fails(2, ["deploy", "box", "--from", "missing.tar.gz"], /there is no file .*Correct --from/);
  const archive = await scriptedRelease(near, "1.0.0");
  Deno.writeTextFileSync(archive, "more", { append: true });
  await near.fails(6, ["deploy", "box", "--from", archive], /does not match SHA256SUMS/);

  const env = { DENO_DIR: Deno.env.get("DENO_DIR")! };
  const source = await near.spawn(Deno.execPath(), ["run", "-A", `${ROOT}/mod.ts`, "deploy", "box"], { env })
    .done;
  assert.equal(source.code, 2);
  assert.match(source.stderr, /runs from source.*scripts\/build --archive/);
  assert.ok(!near.has("connected"));
});
