// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import manifest from "../../deno.json" with { type: "json" };
import { ASSET_SUFFIX } from "../../tools/stage_package.ts";
import { hideRuntimes, INSTALLER, succeeds } from "../support/archives.ts";
import { assets, buildVariables, copyCheckout } from "../support/checkout.ts";
import { installLiveClaude, MOD, openLiveClaude } from "../support/live/claude.ts";
import { installLivePi, openLivePi } from "../support/live_pi.ts";
import { Machine, ROOT } from "../support/machine.ts";
import { speakMcp } from "../support/mcp.ts";
import { needs } from "../support/programs.ts";
import { inTurn } from "../support/real_agents.ts";
import { filesIn, startJsr, startNpm } from "../support/registries.ts";
import { until } from "../support/waiting.ts";

const limitMs = 600_000;
const PREFIX = ".local";

function install(machine: Machine, source: string, env = {}) {
  const installer = machine.write("install", machine.read(INSTALLER), 0o755);
  return succeeds(machine.spawn(installer, [source], { env, limitMs }));
}

async function fromArchive(machine: Machine) {
  const checkout = copyCheckout(machine);
  await succeeds(
    machine.spawn(`${checkout}/scripts/build`, ["--archive"], { env: buildVariables(), limitMs }),
  );
  await succeeds(
    machine.spawn("sha256sum", ["--check", "--strict", "SHA256SUMS"], { cwd: `${checkout}/dist` }),
  );
  hideRuntimes(machine);
  await install(machine, `${checkout}/dist/hail-${manifest.version}-${Deno.build.target}.tar.gz`);
  Deno.removeSync(checkout, { recursive: true });
}

async function fromGit(machine: Machine) {
  const checkout = copyCheckout(machine);
  const commit =
    "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t && git tag v1";
  await succeeds(machine.spawn("sh", ["-c", commit], { cwd: checkout }));
  await install(machine, `file://${checkout}#v1`, buildVariables());
  Deno.removeSync(checkout, { recursive: true });
  hideRuntimes(machine);
}

async function assertHoldsEveryAsset(folder: string) {
  const files = filesIn(folder);
  assert.deepEqual(files.filter((path) => /^(tests|tools|docs|dist|\.|deno\.lock)/.test(path)), []);
  assert.ok(assets().length > 100);
  for (const path of assets()) {
    // A module of JSON goes as it is.
    const published = files.includes(path + ASSET_SUFFIX)
      ? new TextEncoder().encode((await import(`file://${folder}/${path}${ASSET_SUFFIX}`)).default)
      : Deno.readFileSync(`${folder}/${path}`);
    assert.deepEqual(published, Deno.readFileSync(`${ROOT}/${path}`), path);
  }
}

async function fromJsr(machine: Machine) {
  const { JSR_URL, packageUrl, folder, publish } = startJsr(machine);
  await succeeds(publish([`${ROOT}/scripts/publish`]));
  await assertHoldsEveryAsset(folder);

  Object.assign(machine.env, await startNpm(machine), { JSR_URL, DENO_NO_UPDATE_CHECK: "1" });
  const deno = (...args: string[]) => machine.spawn(Deno.execPath(), args, { limitMs });
  assert.match((await deno("run", "-A", "jsr:@hail/cli", "demo").done).stderr, /minimum dependency age/);
  const flags = ["-A", "--min-dep-age=0"];
  await succeeds(
    deno("install", "-g", ...flags, "--root", machine.path(PREFIX), "-n", "hail", "jsr:@hail/cli"),
  );
  Deno.symlinkSync(Deno.execPath(), machine.path("tools/deno"));

  // A project in the working folder must not reach the hails that this one starts.
  const cwd = machine.path("project");
  machine.write(`${cwd}/deno.json`, '{ "nodeModulesDir": "manual" }');
  machine.fake("echo pong");
  const run = ["run", ...flags, "--no-config", "jsr:@hail/cli"];
  const sent = await succeeds(machine.spawn(Deno.execPath(), [...run, "send", "fake", "ping"], { cwd }));
  assert.equal(await machine.ok(["wait", sent.split(" ")[0]], { cwd }), "pong");
  const printed = await machine.ok(["install", "mcp", "--print"], { cwd });
  const { command, args } = JSON.parse(printed.split("claude_desktop_config.json")[1]).mcpServers.hail;
  assert.ok(args.includes(`${packageUrl}/mod.ts`) && !args.join().includes(ROOT), printed);
  const server = speakMcp(machine.spawn(command, args, { stdin: null, cwd }));
  assert.match((await server.call("hail_ask", { agent: "fake", message: "ping" })).text, /pong/);
  assert.deepEqual(filesIn(cwd), ["deno.json"]);
  Deno.removeSync(machine.configPath);
}

for (const [way, get] of Object.entries({ "an archive": fromArchive, "a git URL": fromGit, JSR: fromJsr })) {
  Deno.test(
    `hail from ${way} runs the demo, asks Claude Code, and installs a mod and an extension that load`,
    needs("claude", "pi", "tmux"),
    async () => {
      await using machine = new Machine();
      machine.program = machine.path(`${PREFIX}/bin/hail`);
      await get(machine);
      assert.equal(await machine.ok(["--version"]), `hail ${manifest.version}`);
      assert.match(await machine.ok(["demo"], { limitMs }), /hail recap[^]*ok: 10% off[^]*That was scripted/);

      const script = inTurn({ text: "It is 42." });
      await installLiveClaude(machine, script);
      await installLivePi(machine, script);
      assert.equal(JSON.parse(machine.read(`${MOD}/.claude-plugin/plugin.json`)).version, manifest.version);
      assert.equal(await machine.ok(["claude", "What is 6 × 7?"]), "It is 42.");

      await machine.ok(["daemon", "start"]);
      await Promise.all([openLiveClaude(machine, "shop/claude"), openLivePi(machine, { name: "shop/pi" })]);
      await until("both have told the daemon of themselves", async () => {
        const agents = (await machine.json(["sessions"])).map(({ agent }) => agent);
        return agents.includes("claude") && agents.includes("pi");
      });
    },
  );
}

Deno.test("the stand-in for JSR refuses a text import, which Deno's own checks pass", async () => {
  await using machine = new Machine();
  const { name, version, license, exports } = manifest;
  machine.write("package/deno.json", JSON.stringify({ name, version, license, exports }));
  machine.write("package/mod.ts", 'import text from "./a.txt" with { type: "text" };\nconsole.log(text);\n');
  machine.write("package/a.txt", "a");
  const { code, stderr } = await startJsr(machine).publish(
    [Deno.execPath(), "publish"],
    machine.path("package"),
  )
    .done;
  assert.match(stderr, /failed to build module graph: The import attribute type of "text" is unsupported/);
  assert.equal(code, 1);
});
