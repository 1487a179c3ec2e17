import assert from "node:assert/strict";
import { parse } from "smol-toml";
import { speedUpClock } from "../../support/clock.ts";
import { HAIL, Machine, ROOT } from "../../support/machine.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const route = async (machine: Machine, env = {}, ...flags: string[]) =>
  Object.values(JSON.parse(await machine.ok(["human", "channel", "-o", "json", ...flags], { env }))).join(
    " / ",
  );

/** Notes each call, and knows the workspace w1. */
function fakeHerdr(machine: Machine) {
  machine.script(
    "herdr",
    `echo "$*" >>"$HOME/herdr.calls"; [ "$*" != "workspace get w1" ] || echo '{"result":{"workspace":{"label":"shop"}}}'`,
  );
}

Deno.test("with auto, questions stay in the terminal until the person is away, and afk refuses all", async () => {
  await using machine = new Machine();
  assert.equal(await route(machine), "messenger / messenger / default");
  machine.configure({ human: { channel: "auto", transports: ["local"] } });
  const ask = ["human", "ask", "-t", "x", "--default", "Yes", "--timeout", "1ms"];
  assert.equal(await route(machine), "terminal / auto / no away marker");
  await machine.fails(5, ask, /your own interface. This is not an approval/);
  assert.equal(await route(machine, { HITL_CHANNEL: "messenger" }), "messenger / messenger / config");
  assert.equal(
    await route(machine, { HITL_CHANNEL: "messenger" }, "--channel=terminal"),
    "terminal / terminal / flag",
  );

  assert.match(await machine.ok(["human", "away", "--for", "2h"]), /\nchannel: messenger \(away marker\)$/);
  assert.match(await route(machine), /^messenger \/ auto \/ away marker \/ \d{4}-.*Z$/);
  assert.equal(Deno.statSync(machine.path(".hail/away")).mode! & 0o777, 0o600);
  await machine.ok(["human", "afk"]);
  assert.equal(machine.read(".hail/away"), "afk\n");
  for (const args of [[...ask, "--channel=messenger"], ["human", "notify", "-t", "x"]]) {
    await machine.fails(6, args, /unavailable/);
  }
  assert.deepEqual(machine.kinds(), []);
  await machine.ok(["human", "away"]);
  assert.deepEqual([machine.read(".hail/away"), await machine.ok(ask)], ["forever\n", "Yes"]);
  assert.match(await machine.ok(["human", "here"]), /channel: terminal/);
});

Deno.test("a marker is read however it was written, and one that makes no sense still counts", async () => {
  await using machine = new Machine();
  const env = { HITL_CHANNEL: "auto", HITL_STATE_DIR: "state" };
  const cases = {
    "": "messenger / auto / away marker",
    "nonsense": "messenger / auto / away marker",
    "2020-01-01T09:00:00+09:00\r\n": "terminal / auto / away marker expired / 2020-01-01T00:00:00Z",
    "\ufeffAFK Forever": "afk / auto / afk marker",
    "afk:2999-01-01T00:00:00Z": "afk / auto / afk marker / 2999-01-01T00:00:00Z",
    "afk 2020": "afk / auto / afk marker",
    "afk 2020-01-01T00:00:00Z": "terminal / auto / away marker expired / 2020-01-01T00:00:00Z",
  };
  for (const [text, expected] of Object.entries(cases)) {
    machine.write("state/away", text);
    assert.equal(await route(machine, env), expected, text);
  }
});

Deno.test("a workspace's route ranks below the variable and above the setting", async () => {
  await using machine = new Machine();
  machine.configure({
    human: { channel: "messenger", workspace: [{ labels: ["shop"], channel: "terminal" }] },
  });
  const inShop = { HERDR_WORKSPACE_ID: "w1" };
  assert.equal(await route(machine, inShop), "messenger / messenger / config");
  fakeHerdr(machine);
  await machine.ok(["human", "away"]);
  assert.equal(await route(machine, inShop), "terminal / terminal / workspace route");
  assert.equal(
    await route(machine, { HERDR_PLUGIN_CONTEXT_JSON: '{"workspace_label":"shop"}' }),
    "terminal / terminal / workspace route",
  );
  assert.equal(
    await route(machine, { ...inShop, HITL_CHANNEL: "messenger" }),
    "messenger / messenger / config",
  );
  assert.equal(await route(machine, { HERDR_WORKSPACE_ID: "w2" }), "messenger / messenger / config");
  assert.match((await machine.hail(["human", "doctor"])).stdout, /workspace routes shop: terminal/);
});

Deno.test("Herdr shows a toast and a pane token while a question is open, unless they are turned off", async () => {
  await using machine = new Machine();
  fakeHerdr(machine);
  const env = { HERDR_PANE_ID: "p1", HITL_TRANSPORTS: "local" };
  const asker = startAsking(machine, "--Deploy?", ["-m", "Now", "--timeout=48h"], { env });
  await until("Herdr is told", () => machine.lines("herdr.calls").length === 2);
  await machine.ok(["human", "answer", await idOf(machine, "--Deploy?"), "--choice=no"]);
  await endsWith(asker, 0, "No\n");
  assert.deepEqual(machine.lines("herdr.calls").map((call) => call.replace(/by \w+/, "by X")).sort(), [
    "notification show ‐-Deploy? --sound done --body Answered by X: No",
    "notification show ‐-Deploy? --sound request --body Now",
    "pane report-metadata p1 --source hail --clear-token hitl",
    "pane report-metadata p1 --source hail --token hitl=? 1 --ttl-ms 86400000",
  ]);
  const off = { ...env, HITL_HERDR_NOTIFICATIONS: "false", HITL_HERDR_PANE_TOKENS: "0" };
  await endsWith(startAsking(machine, "Quiet", ["--timeout=1ms"], { env: off }), 3);
  assert.equal(machine.lines("herdr.calls").length, 4);
});

Deno.test("a Herdr that hangs does not hold back the answer", async () => {
  await using machine = new Machine();
  await speedUpClock(machine);
  machine.script("herdr", "sleep 300");
  const asker = startAsking(machine, "x", ["--transport=local"]);
  await machine.ok(["human", "answer", await idOf(machine, "x"), "--choice=no"]);
  await endsWith(asker, 0, "No\n");
});

Deno.test("each command of the Herdr plugin's manifest runs", async () => {
  await using machine = new Machine();
  Deno.symlinkSync(HAIL, machine.path("tools/hail"));
  const { version, startup, actions } = parse(
    Deno.readTextFileSync(`${ROOT}/integrations/herdr/herdr-plugin.toml`),
  );
  assert.equal(`hail ${version}`, await machine.ok(["version"]));
  for (const { command } of [...startup, ...actions]) {
    const { code, stdout, stderr } = await machine.spawn("env", command, {
      env: { HITL_TRANSPORTS: "local" },
    }).done;
    assert.equal(code, 0, `${command}: ${stdout}${stderr}`);
  }
});
