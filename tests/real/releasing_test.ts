// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { basename, dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { parse } from "yaml";
import { VERSION } from "../../src/runner/self.ts";
import { RUNTIME_VERSION } from "../../tools/runtimes.ts";
import { TARGETS } from "../../tools/targets.ts";
import { COMMAND, hideRuntimes, STORE, succeeds } from "../support/archives.ts";
import { assets, buildVariables, copyCheckout } from "../support/checkout.ts";
import { HAIL, Machine, ROOT } from "../support/machine.ts";
import { speakMcp } from "../support/mcp.ts";
import { locate, needs } from "../support/programs.ts";
import { serve } from "../support/registries.ts";
import { startSshd } from "../support/sshd.ts";

const BUILD_LIMIT_MS = 600_000;
const namesIn = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

/** JavaScript with the escapes in its strings undone, so that a file that it embeds stands in it whole. */
function unescaped(code: string) {
  const controls: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
  return code.replace(
    /\\(?:u\{([\dA-Fa-f]{1,5})\}|u([\dA-Fa-f]{4})|x([\dA-Fa-f]{2})|([^]))/g,
    (_, long, short, byte, mark) =>
      mark ? controls[mark] ?? mark : String.fromCodePoint(parseInt(long ?? short ?? byte, 16)),
  );
}

/** The bundler keeps an asset whole, but of a JSON module only the values. */
function textsOf(path: string): string[] {
  const text = Deno.readTextFileSync(`${ROOT}/${path}`);
  return /^src\/.*\.json$/.test(path) ? Object.values(JSON.parse(text)) : [text];
}

function release(machine: Machine, checkout: string, ...args: string[]) {
  // With this base runtime Deno lists what it embeds, and then cannot write an executable for Windows.
  const env = { ...buildVariables(), DENORT_BIN: "/bin/true" };
  return machine.spawn(`${checkout}/scripts/release`, args, { env, limitMs: BUILD_LIMIT_MS });
}

/** The files whose compiled code Deno has kept in `cache`. */
function cachedFiles(cache: string) {
  using database = new DatabaseSync(globSync(`${cache}/v8_code_cache_v?`)[0], { timeout: 15_000 });
  return database.prepare("SELECT specifier FROM codecache").all().map((row) => basename(`${row.specifier}`));
}

Deno.test("a release works as it is downloaded", needs("zip", "mcpb", "sshd"), async (t) => {
  await using machine = new Machine();
  const checkout = copyCheckout(machine);
  const dist = `${checkout}/dist`;
  const [bundle, archive] = ["mcpb", "tar.gz"].map((kind) => `hail-${VERSION}-${Deno.build.target}.${kind}`);
  await succeeds(release(machine, checkout, `v${VERSION}`, Deno.build.target));
  machine.fake("cat");

  await t.step("each file has its checksum", async () => {
    assert.deepEqual(namesIn(dist), ["SHA256SUMS", bundle, archive, "install"]);
    const checking = machine.spawn("sha256sum", ["--check", "--strict", "SHA256SUMS"], { cwd: dist });
    const checked = (await succeeds(checking)).split("\n").sort();
    assert.deepEqual(checked, [bundle, archive, "install"].map((name) => `${name}: OK`));
  });

  await t.step("the bundle for Claude Desktop is valid, and serves without execute bits", async () => {
    const folder = machine.path("Claude Extensions/it's hail");
    const mcpb = (...args: string[]) => succeeds(machine.spawn(locate("mcpb")!, args));
    await mcpb("unpack", `${dist}/${bundle}`, folder);
    assert.match(await mcpb("validate", `${folder}/manifest.json`), /passes/);
    await succeeds(machine.spawn("find", [folder, "-type", "f", "-exec", "chmod", "600", "{}", "+"]));

    const { command, args } = JSON.parse(machine.read(`${folder}/manifest.json`)).server.mcp_config;
    const [program, ...words] = [command, ...args].map((word) => word.replace("${__dirname}", folder));
    const server = speakMcp(machine.spawn(program, words, { stdin: null }));
    const { text } = await server.call("hail_ask", { agent: "fake", message: "Who asks?" });
    assert.match(text, /claude-desktop/);
    server.endInput();
    await server.done;
    Deno.removeSync(folder, { recursive: true });
  });

  // The other tests share one cache, so this home gets its own.
  const cache = machine.path(Deno.build.os === "darwin" ? "Library/Caches/deno" : ".cache/deno");
  if (existsSync(cache)) Deno.removeSync(cache, { recursive: true });
  hideRuntimes(machine);
  await succeeds(machine.spawn("sh", [`${dist}/install`, dist]));
  assert.ok(!existsSync(cache), "under sudo, the installer would have made it root's");
  Deno.removeSync(checkout, { recursive: true });
  machine.program = machine.path(COMMAND);
  const copy = dirname(Deno.realPathSync(machine.program));
  const assertEchoes = async (word: string) => {
    const { code, stdout, stderr } = await machine.hail(["fake", word]);
    assert.match(stderr, /^hail: thread .*\n$/);
    assert.deepEqual([code, stdout.split("\n").at(-2)], [0, word]);
  };

  await t.step(
    "the archive has the pinned Deno, and every preset, skill, extension and page asset",
    async () => {
      assert.deepEqual(namesIn(copy), ["LICENSE", "hail", "hail-runtime"]);
      const deno = await succeeds(machine.spawn(`${copy}/hail-runtime/deno`, ["-v"]));
      assert.equal(deno, `deno ${/^version=(.*)/m.exec(machine.read(`${ROOT}/scripts/deno`))![1]}`);
      const code = globSync(`${copy}/hail-runtime/*.js`).map((path) => machine.read(path)).join("\n");
      assert.ok(
        ![checkout, ROOT, "hail-bundle-"].some((place) => code.includes(place)),
        "it names where it was built",
      );
      const text = unescaped(code);
      assert.ok(assets().length > 60);
      assert.deepEqual(assets().filter((path) => !textsOf(path).every((part) => text.includes(part))), []);
    },
  );

  await t.step("first starts at once all answer, and the demo runs, with no Deno on PATH", async () => {
    await Promise.all(["one", "two", "three", "four", "five", "six"].map(assertEchoes));
    assert.match(await machine.ok(["demo"], { limitMs: BUILD_LIMIT_MS }), /That was scripted/);
  });

  await t.step("lazy chunks are cached too, in the home and not in the temporary folder", async () => {
    const before = cachedFiles(cache);
    const server = speakMcp(machine.start(["mcp"], { stdin: null }));
    await server.answerTo(1);
    server.endInput();
    await server.done;
    assert.ok(before.includes("mod.js"));
    assert.ok(cachedFiles(cache).some((name) => !before.includes(name)));
    assert.deepEqual(namesIn(machine.env.TMPDIR), []);
  });

  await t.step("a cache that is damaged, or cannot be made, costs only time", async () => {
    for (const name of namesIn(cache)) {
      if (Deno.statSync(`${cache}/${name}`).isFile) {
        machine.write(`${cache}/${name}`, "damaged ".repeat(9000));
      }
    }
    await assertEchoes("damaged");
    Deno.removeSync(cache, { recursive: true });
    machine.write(cache, "");
    await assertEchoes("unwritable");
    Deno.removeSync(cache);
  });

  await t.step("what it registers names the link, and it deploys itself", async () => {
    for (const args of ["install mcp --print", "daemon unit --systemd", "daemon unit --launchd"]) {
      const text = await machine.ok(args.split(" "));
      assert.ok(text.includes(machine.program) && !text.includes(STORE), text);
    }
    const { far } = await startSshd(machine);
    await machine.ok(["deploy", "box"]);
    hideRuntimes(far);
    far.fake("echo pong");
    assert.equal(await succeeds(far.spawn(far.path(COMMAND), ["fake", "ping"])), "pong");
  });
});

Deno.test("a release that fails leaves nothing, and the executable for Windows embeds each chunk", async () => {
  await using machine = new Machine();
  const checkout = copyCheckout(machine);
  for (
    const [args, reason] of [
      [["v0.0.1"], /the tag must be v[\d.]+, not v0\.0\.1/],
      [[`v${VERSION}`, "amiga"], /amiga is no target/],
      // Deno lists a folder this way only if it embeds all that is in it.
      [[`v${VERSION}`, "x86_64-pc-windows-msvc"], /compilation for \S+ failed[^]*\bbundle\/\* \(/],
    ] as const
  ) {
    const { code, stderr } = await release(machine, checkout, ...args).done;
    assert.match(stderr, reason);
    assert.doesNotMatch(stderr, /node_modules/);
    assert.ok(code === 1 && !existsSync(`${checkout}/dist`));
  }
});

Deno.test("a Deno that npm lacks, or that is not the pinned file, is not shipped", async () => {
  await using machine = new Machine();
  const name = "@deno/darwin-arm64";
  machine.write("package/package.json", JSON.stringify({ name, version: RUNTIME_VERSION }));
  machine.script("package/deno", "echo another");
  await succeeds(machine.spawn("tar", ["-czf", "package.tgz", "package"]));
  const host: string = serve(machine, (path) => {
    if (path === "/package.tgz") return new Response(Deno.readFileSync(machine.path("package.tgz")));
    const version = { name, version: RUNTIME_VERSION, dist: { tarball: `http://${host}/package.tgz` } };
    if (path === `/${name}`) {
      return Response.json({ name, versions: { [RUNTIME_VERSION]: version }, "dist-tags": {} });
    }
  });
  const env = { DENO_DIR: machine.path("cache"), NPM_CONFIG_REGISTRY: `http://${host}/` };
  const code = `import { runtimeFor } from "${ROOT}/tools/runtimes.ts"; await runtimeFor(Deno.args[0]);`;
  for (
    const [target, reason] of [
      ["aarch64-apple-darwin", /does not match its checksum/],
      ["x86_64-apple-darwin", /@deno\/darwin-x64@\S+ could not be fetched from npm:\n.*does not exist/],
    ] as const
  ) {
    // The Deno that runs the tests may be the pinned one for this machine.
    if (target === Deno.build.target) continue;
    assert.match((await machine.spawn(Deno.execPath(), ["eval", code, target], { env }).done).stderr, reason);
  }
});

Deno.test("the launcher needs no PATH, changes no variable, and says when its folder is missing", async () => {
  await using machine = new Machine();
  machine.fake('echo "$self $target $runtime $arg"');
  Deno.symlinkSync(HAIL, machine.path("first"));
  Deno.symlinkSync("../first", machine.path("tools/-second"));
  const env = { PATH: "/nowhere", self: "a", target: "b", runtime: "c", arg: "d" };
  assert.equal(
    await succeeds(machine.spawn(machine.path("tools/-second"), ["fake", "x\r"], { env })),
    "a b c d",
  );

  Deno.copyFileSync(HAIL, machine.path("tools/hail"));
  machine.program = machine.path("tools/hail");
  await machine.fails(
    127,
    ["--version"],
    /tools\/hail-runtime is missing\. Keep that folder beside this file/,
  );
});

Deno.test("the workflows pass actionlint", needs("actionlint", "shellcheck"), async () => {
  await using machine = new Machine();
  const workflows = globSync(".github/workflows/*", { cwd: ROOT });
  assert.equal(workflows.length, 2);
  await succeeds(
    machine.spawn(locate("actionlint")!, ["-shellcheck", locate("shellcheck")!, ...workflows], { cwd: ROOT }),
  );
});

Deno.test("the release workflow tries every target before it publishes, with files that exist", () => {
  const text = Deno.readTextFileSync(`${ROOT}/.github/workflows/release.yml`);
  const { jobs } = parse(text);
  assert.deepEqual(jobs["publish-files"].needs, jobs["publish-jsr"].needs);
  const trials = JSON.stringify(jobs["publish-files"].needs.map((name: string) => jobs[name]));
  for (const target of Object.keys(TARGETS)) assert.ok(trials.includes(target), target);
  for (const [path] of text.matchAll(/\b(tests|scripts)\/[\w./]+/g)) {
    assert.ok(existsSync(`${ROOT}/${path}`), path);
  }
});
