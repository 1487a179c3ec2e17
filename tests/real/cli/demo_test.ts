import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { Machine } from "../../support/machine.ts";
import { PROC } from "../../support/system.ts";
import { until } from "../../support/waiting.ts";

const filesOf = (machine: Machine) =>
  globSync(["**", "**/.*", ".*/**"], { cwd: machine.root }).filter((path) => !path.includes(".cache")).sort();

/** The processes that have a home inside the machine's temporary folder. */
function demoProcesses(machine: Machine) {
  return globSync(`${PROC}/[0-9]*/environ`).filter((path) => {
    try {
      return Deno.readTextFileSync(path).includes(`HOME=${machine.env.TMPDIR}/`);
    } catch {
      return false;
    }
  });
}

async function assertLeftNothing(machine: Machine, before: string[]) {
  await until("its processes have ended", () => demoProcesses(machine).length === 0);
  assert.deepEqual(filesOf(machine), before);
}

Deno.test("the demo reviews, races, recaps and applies, whatever is set up around it, and leaves nothing", async () => {
  await using machine = new Machine();
  machine.configure("broken [");
  machine.write(".gitconfig", "[commit]\ngpgsign = true\n");
  const env = {
    GIT_DIR: machine.path("repo"),
    HAIL_HOME: machine.path("own"),
    XDG_CONFIG_HOME: machine.path(".config"),
    CLAUDECODE: "1",
  };
  const before = filesOf(machine);
  const output = await machine.ok(["demo"], { env });
  const story = [
    /are scripted/,
    /\$ git diff \| hail sage --mode advice .*\nprice\.sh divides too early/,
    /\$ hail send scout,sage --check/,
    /scout .*failed.*\n(k-\w+) +sage .*passed/,
    /\$ hail recap/,
    { source: String.raw`\$ hail apply \1\n[^$]*price\.sh` },
    /ok: 10% off 200 is 180/,
    /hail init/,
  ];
  assert.match(output, new RegExp(story.map(({ source }) => source).join("[^]*")));
  const lines = output.split("\n");
  assert.ok(lines.length <= 50 && lines.every(({ length }) => length <= 110), output);
  await assertLeftNothing(machine, before);
});

Deno.test("without git, the demo shows the rest and says what it leaves out", async () => {
  await using machine = new Machine();
  for (const { name } of Deno.readDirSync("/usr/bin")) {
    if (name !== "git") Deno.symlinkSync(`/usr/bin/${name}`, machine.path(`tools/${name}`));
  }
  assert.match(
    await machine.ok(["demo"], { env: { PATH: machine.path("tools") } }),
    /divides too early[^]*Left out: a race .* need git[^]*\$ hail recap\n[^$]*Fix the discount[^]*ok: 10% off[^]*hail init/,
  );
  assert.deepEqual([...Deno.readDirSync(machine.env.TMPDIR)], []);
});

Deno.test("Ctrl-C as the demo's race starts leaves nothing", async () => {
  await using machine = new Machine();
  const before = filesOf(machine);
  const demo = machine.start(["demo"]);
  await until("the race is sent", () => demo.soFar.stdout.includes("$ hail send"));
  demo.kill("SIGINT");
  assert.equal((await demo.done).code, 130);
  await assertLeftNothing(machine, before);
});
