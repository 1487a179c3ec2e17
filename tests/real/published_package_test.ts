import assert from "node:assert/strict";
import { succeeds } from "../support/archives.ts";
import { assets } from "../support/checkout.ts";
import { Machine, ROOT } from "../support/machine.ts";
import { speakMcp } from "../support/mcp.ts";
import { filesIn, startJsr, startNpm } from "../support/registries.ts";

Deno.test("the package that Deno publishes", async ({ step }) => {
  await using machine = new Machine();
  const { JSR_URL, packageUrl, folder, publish } = startJsr(machine);

  await step("passes a dry run, and holds every asset but no test or tool", async () => {
    await succeeds(publish("--dry-run"));
    await succeeds(publish("--no-check"));
    const files = filesIn(folder);
    assert.deepEqual(assets().filter((path) => !files.includes(path)), []);
    assert.deepEqual(files.filter((path) => /^(tests|tools|docs|dist|\.)/.test(path)), []);
    assert.match(machine.read(`${folder}/src/config/toml_file.ts`), /from "npm:smol-toml@/);
  });

  Object.assign(machine.env, await startNpm(machine), { JSR_URL, DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" });
  // A project in the working folder must not reach the hails that this one starts.
  const cwd = machine.path("project");
  machine.write(`${cwd}/deno.json`, '{ "nodeModulesDir": "manual" }');
  const hail = (...args: string[]) =>
    succeeds(machine.spawn(Deno.execPath(), ["run", "-A", "--no-config", "jsr:@hail/cli", ...args], { cwd }));
  machine.fake("echo pong");

  await step("runs the demo, and a task in a worker, from its URL", async () => {
    assert.match(await hail("demo"), /hail recap[^]*ok: 10% off[^]*That was scripted/);
    const [task] = (await hail("send", "fake", "ping")).split(" ");
    assert.equal(await hail("wait", task), "pong");
  });

  await step("prints its skill, and an entry that starts the server from its URL", async () => {
    const skill = machine.read(`${ROOT}/integrations/plugin/skills/hail/SKILL.md`);
    assert.ok((await hail("install", "pi", "--print")).includes(skill.trimEnd()));
    const printed = await hail("install", "mcp", "--print");
    const { command, args } = JSON.parse(printed.split("claude_desktop_config.json")[1]).mcpServers.hail;
    assert.ok(args.includes(`${packageUrl}/mod.ts`) && !args.join().includes(ROOT), printed);
    const server = speakMcp(machine.spawn(command, args, { stdin: null, cwd }));
    assert.match((await server.call("hail_ask", { agent: "fake", message: "ping" })).text, /pong/);
  });

  assert.deepEqual(filesIn(cwd), ["deno.json"]);
});
