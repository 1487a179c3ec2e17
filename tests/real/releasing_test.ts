// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { parse } from "yaml";
import { VERSION } from "../../src/runner/self.ts";
import { TARGETS } from "../../tools/compile.ts";
import { packMcpb } from "../../tools/packing.ts";
import { lightBuild, succeeds } from "../support/archives.ts";
import { assets, buildVariables, copyCheckout } from "../support/checkout.ts";
import { Machine, ROOT } from "../support/machine.ts";
import { speakMcp } from "../support/mcp.ts";
import { locate, needs } from "../support/programs.ts";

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
    // With a key, the program would run the code cache that anyone can put in /tmp.
    assert.deepEqual(text.match(/"code_cache_key":\w+/g), ['"code_cache_key":null']);
    assert.doesNotMatch(/"v8_flags":\[.*?\]/.exec(text)![0], /no-lazy/);
    assert.deepEqual(assets().filter((path) => !textsOf(path).every((part) => text.includes(part))), []);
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
  "the bundle for Claude Desktop passes its makers' tool, and serves without its execute bit",
  needs("mcpb", "zip"),
  async () => {
    await using machine = new Machine();
    machine.fake("cat");
    const folder = machine.path("Claude Extensions/it's hail");
    const mcpb = (...args: string[]) => succeeds(machine.spawn(locate("mcpb")!, args));
    await mcpb("unpack", await packMcpb(lightBuild(machine), Deno.build.target, machine.home), folder);
    assert.match(await mcpb("validate", `${folder}/manifest.json`), /passes/);
    // A release's bundle has no other program.
    Deno.chmodSync(`${folder}/hail`, 0o600);

    const { command, args } = JSON.parse(machine.read(`${folder}/manifest.json`)).server.mcp_config;
    const [program, ...words] = [command, ...args].map((word) => word.replace("${__dirname}", folder));
    const server = speakMcp(machine.spawn(program, words, { stdin: null }));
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
  assert.deepEqual(jobs["publish-files"].needs, jobs["publish-jsr"].needs);
  const trials = JSON.stringify(jobs["publish-files"].needs.map((name: string) => jobs[name]));
  for (const target of Object.keys(TARGETS)) assert.ok(trials.includes(target), target);
  for (const [path] of text.matchAll(/\b(tests|scripts)\/[\w./]+/g)) {
    assert.ok(existsSync(`${ROOT}/${path}`), path);
  }
});
