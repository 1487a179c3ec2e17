// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { parse } from "yaml";
import { VERSION } from "../../src/runner/self.ts";
import { TARGETS } from "../../tools/compile.ts";
import { packMcpb } from "../../tools/packing.ts";
import { INSTALLER, lightBuild, succeeds } from "../support/archives.ts";
import { assets, buildVariables, copyCheckout } from "../support/checkout.ts";
import { Machine, ROOT } from "../support/machine.ts";
import { speakMcp } from "../support/mcp.ts";
import { locate, needs } from "../support/programs.ts";
import { inTurn, setUpRealAgent } from "../support/real_agents.ts";

const BUILD_LIMIT_MS = 600_000;
const namesIn = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

/** Leaves on PATH all that the system has, but for Node and Deno. */
function hideRuntimes(machine: Machine) {
  const folder = machine.path("system");
  Deno.mkdirSync(folder);
  for (const name of namesIn("/usr/bin").filter((name) => !/^(node|nodejs|npm|npx|deno)$/.test(name))) {
    Deno.symlinkSync(`/usr/bin/${name}`, `${folder}/${name}`);
  }
  machine.env.PATH = `${machine.path("tools")}:${folder}`;
}

Deno.test(
  "hail from an archive or a git URL runs with no checkout, Node or Deno",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const checkout = copyCheckout(machine);
    const building = { env: buildVariables(), limitMs: BUILD_LIMIT_MS };
    const commit =
      "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t && git tag v1";
    await succeeds(machine.spawn("sh", ["-c", commit], { cwd: checkout }));
    const installer = machine.write("install", machine.read(INSTALLER), 0o755);
    await succeeds(machine.spawn(installer, [`file://${checkout}#v1`, "--prefix", "git"], building));

    await succeeds(machine.spawn(`${checkout}/scripts/build`, ["--archive"], building));
    await succeeds(
      machine.spawn("sha256sum", ["--check", "--strict", "SHA256SUMS"], { cwd: `${checkout}/dist` }),
    );
    hideRuntimes(machine);
    const archive = `${checkout}/dist/hail-${VERSION}-${Deno.build.target}.tar.gz`;
    await succeeds(machine.spawn(installer, [archive, "--prefix", "archive"]));
    Deno.removeSync(checkout, { recursive: true });

    setUpRealAgent("claude", machine, inTurn({ text: "It is 42." }));
    for (const prefix of ["archive", "git"]) {
      const hail = (...args: string[]) => succeeds(machine.spawn(machine.path(`${prefix}/bin/hail`), args));
      assert.match(await hail("demo"), /hail recap[^]*ok: 10% off[^]*That was scripted/);
      assert.equal(await hail("claude", "What is 6 × 7?"), "It is 42.");
      assert.ok((await hail("install", "pi", "--print")).includes("name: hail"));
    }
  },
);

/** JavaScript with the escapes in its strings undone, so that a file that it embeds stands in it whole. */
function unescaped(code: string) {
  const controls: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
  return code.replace(
    /\\(?:u\{([\dA-Fa-f]{1,5})\}|u([\dA-Fa-f]{4})|x([\dA-Fa-f]{2})|([^]))/g,
    (_, long, short, byte, mark) =>
      mark ? controls[mark] ?? mark : String.fromCodePoint(parseInt(long ?? short ?? byte, 16)),
  );
}

Deno.test("each target's executable embeds every preset, skill, extension and page asset", async () => {
  await using machine = new Machine();
  const folder = `${machine.root}/bundle`;
  // With this base runtime Deno lists what it embeds, and then can write only an executable for Linux.
  const env = { ...buildVariables(), DENORT_BIN: "/bin/true" };
  const code =
    `import { bundle } from "./tools/bundle.ts"; import { compile, TARGETS } from "./tools/compile.ts";
const [folder] = Deno.args, said = {};
await bundle(folder);
for (const target in TARGETS) said[target] = (await compile(folder, folder + "-" + target, target)).said;
console.log(JSON.stringify(said));`;
  const compiling = machine.spawn(Deno.execPath(), ["eval", code, folder], {
    cwd: ROOT,
    env,
    limitMs: BUILD_LIMIT_MS,
  });
  const said: Record<string, string> = JSON.parse(await succeeds(compiling));

  assert.equal(Object.keys(said).length, 5);
  assert.ok(assets().length > 60);
  for (const [target, listing] of Object.entries(said)) {
    // Deno lists a folder this way only if it embeds all that is in it.
    assert.match(listing, /\bbundle\/\* \(/, target);
    assert.doesNotMatch(listing, /node_modules/, target);
    if (TARGETS[target] !== "linux") continue;
    const text = unescaped(machine.read(`${folder}-${target}`));
    assert.deepEqual(assets().filter((path) => !text.includes(machine.read(`${ROOT}/${path}`))), []);
  }
  for (const name of namesIn(folder)) {
    const code = machine.read(`${folder}/${name}`);
    assert.ok(!code.includes(ROOT) && !code.includes("hail-bundle-"), `${name} names where it was built`);
  }
});

Deno.test("a release has every file with its checksum, and never falls back", needs("zip"), async () => {
  await using machine = new Machine();
  const checkout = copyCheckout(machine);
  const target = "aarch64-unknown-linux-gnu";
  const release = (DENORT_BIN: string, ...args: string[]) =>
    machine.spawn(`${checkout}/scripts/release`, args, {
      env: { ...buildVariables(), DENORT_BIN },
      limitMs: BUILD_LIMIT_MS,
    });
  for (
    const [args, reason] of [
      [["v0.0.1"], /the tag must be v[\d.]+, not v0\.0\.1/],
      [[`v${VERSION}`, "amiga"], /amiga is no target/],
      [[`v${VERSION}`], /compilation for x86_64-unknown-linux-gnu failed[^]*denort/],
    ] as const
  ) {
    const { code, stderr } = await release("/nowhere/denort", ...args).done;
    assert.match(stderr, reason);
    assert.ok(code === 1 && !existsSync(`${checkout}/dist`));
  }

  await succeeds(release("/bin/true", `v${VERSION}`, target));
  const cwd = `${checkout}/dist`;
  const files = [`hail-${VERSION}-${target}.mcpb`, `hail-${VERSION}-${target}.tar.gz`, "install"];
  assert.deepEqual(namesIn(cwd), ["SHA256SUMS", ...files]);
  const checked = await succeeds(machine.spawn("sha256sum", ["--check", "--strict", "SHA256SUMS"], { cwd }));
  assert.deepEqual(checked.split("\n").sort(), files.map((name) => `${name}: OK`));
  assert.equal(await succeeds(machine.spawn("tar", ["-tzf", files[1]], { cwd })), "LICENSE\nhail");
});

Deno.test(
  "the bundle for Claude Desktop passes its makers' tool, and serves",
  needs("mcpb", "zip"),
  async () => {
    await using machine = new Machine();
    machine.fake("cat");
    const mcpb = (...args: string[]) => succeeds(machine.spawn(locate("mcpb")!, args));
    await mcpb("unpack", await packMcpb(lightBuild(machine), Deno.build.target, machine.home), "unpacked");
    assert.match(await mcpb("validate", "unpacked/manifest.json"), /passes/);

    const { command, args } = JSON.parse(machine.read("unpacked/manifest.json")).server.mcp_config;
    const program = command.replace("${__dirname}", machine.path("unpacked"));
    const server = speakMcp(machine.spawn(program, args, { stdin: null }));
    assert.match(
      (await server.call("hail_ask", { agent: "fake", message: "Who asks?" })).text,
      /claude-desktop/,
    );
  },
);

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
  const trials = JSON.stringify(jobs["publish-jsr"].needs.map((name: string) => jobs[name]));
  for (const target of Object.keys(TARGETS)) assert.ok(trials.includes(target), target);
  for (const [path] of text.matchAll(/\b(tests|scripts)\/[\w.]+/g)) {
    assert.ok(existsSync(`${ROOT}/${path}`), path);
  }
});
