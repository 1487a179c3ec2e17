import assert from "node:assert/strict";
import { machineWith, snapshot } from "../../support/installing.ts";
import { jsonLines, ROOT } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { openScreen } from "../../support/screen.ts";
import { startSystemd, UNIT } from "../../support/service_managers.ts";

const FOLDER = ".pi/agent/extensions/hail";

/** The comment keeps pi's own command, and its traces, out of the install. */
function machineWithPi() {
  const machine = machineWith("pi");
  machine.write(".pi/agent/mcp.json", "// Mine.\n{}\n");
  machine.fake("echo OK");
  return machine;
}

Deno.test(
  "pi's extension is installed whole, checked as one, and removed without a trace",
  needs("pi"),
  async () => {
    await using machine = machineWithPi();
    const before = snapshot(machine.path(".pi"));
    const checkup = async () =>
      jsonLines((await machine.hail(["doctor", "--json"])).stdout).filter(({ name }) =>
        name === "extension:pi"
      )
        .map(({ ok, detail }) => `${ok} ${detail}`).join("\n");
    await machine.ok(["install", "pi", "--project"]);
    await machine.ok(["uninstall", "pi", "--project"]);
    machine.write(`${FOLDER}/index.ts`, "// Mine.");
    await machine.fails(3, ["install", "pi"], /hail did not add it/);
    assert.deepEqual(Object.keys(snapshot(machine.path(FOLDER))), ["index.ts"]);
    assert.equal(await checkup(), "");
    Deno.removeSync(machine.path(".pi/agent/extensions"), { recursive: true });

    const said = await machine.ok(["install", "pi"]);
    assert.deepEqual(said.match(/.* extension .*/g), [
      `added     pi          extension  ${machine.path(FOLDER)}`,
    ]);
    assert.match(said, /hail daemon install/);
    assert.ok(!machine.has(UNIT));
    for (const source of [`${ROOT}/integrations/common`, `${ROOT}/integrations/pi`]) {
      for (const { name } of Deno.readDirSync(source)) {
        if (name.endsWith(".d.ts")) continue;
        const text = machine.read(`${source}/${name}`).replaceAll("../common/", "./");
        assert.equal(machine.read(`${FOLDER}/${name}`), text);
      }
    }
    assert.equal(await checkup(), `true ${machine.path(FOLDER)}`);

    Deno.removeSync(machine.path(`${FOLDER}/wire.ts`));
    assert.match(await checkup(), /^false .*wire\.ts is gone\. Run: hail install pi$/);
    assert.match(await machine.ok(["install", "pi"]), /^updated +pi +extension/m);

    // As an older hail would have left it.
    const receipts = JSON.parse(machine.read(".hail/installed.json"));
    receipts.files[machine.write(`${FOLDER}/wire.ts`, "old")].value = "old";
    const dropped = machine.write(`${FOLDER}/dropped.ts`, "old");
    receipts.files[dropped] = receipts.files[machine.path(`${FOLDER}/wire.ts`)];
    machine.write(".hail/installed.json", JSON.stringify(receipts));
    assert.match(await checkup(), /^true .*out of date/);

    assert.match(await machine.ok(["uninstall", "pi"]), /^removed +pi +extension/m);
    assert.deepEqual(snapshot(machine.path(".pi")), before);
  },
);

Deno.test(
  "on a terminal, install pi offers to install the service, once it is wanted",
  needs("pi", "tmux", "systemctl"),
  async () => {
    await using machine = machineWithPi();
    await startSystemd(machine);
    for (const key of ["Enter", "y"]) {
      assert.ok(!machine.has(UNIT));
      const screen = await openScreen(machine, ["install", "pi"]);
      await screen.shows(/Install that service/);
      await screen.press(key);
      await screen.shows(key === "y" ? /systemd keeps it running[^]*exit=0/ : /exit=0/);
    }
    assert.equal((await machine.json(["daemon", "status"]))[0].service, "running");
    assert.doesNotMatch(await (await openScreen(machine, ["install", "pi"])).shows(/exit=0/), /service/);
  },
);
