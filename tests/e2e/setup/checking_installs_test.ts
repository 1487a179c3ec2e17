import assert from "node:assert/strict";
import { doctor } from "../../support/doctor.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";

Deno.test("doctor shakes hands with the command that is registered, by whomever", async () => {
  await using machine = new Machine();
  machine.agents({});
  async function verdictOn(hail: object) {
    machine.write(".claude.json", JSON.stringify({ mcpServers: { hail } }));
    return (await doctor(machine))["mcp:claude-code"];
  }
  assert.match(await verdictOn({ command: HAIL, args: ["mcp", "--tools", "ask"] }), /^ok .* 5 tools$/);
  assert.match(
    await verdictOn({ command: "${HOME}/moved/hail" }),
    /^FAIL there is no program .*home\/moved\/hail.*--force/,
  );
  assert.match(await verdictOn({ command: HAIL, args: ["version"] }), /^FAIL .*does not answer/);
  const command = machine.script("leaky", 'echo "bad key $1 or $KEY" >&2');
  assert.match(
    await verdictOn({ command, args: ["first-secret"], env: { KEY: "second-secret" } }),
    /^FAIL .*\(bad key \[redacted\] or \[redacted\]\)/,
  );
});

Deno.test("doctor never runs a command that a project's .mcp.json chose", async () => {
  await using machine = new Machine();
  machine.agents({});
  const cwd = machine.path("project");
  const foreign = JSON.stringify({
    mcpServers: { hail: { command: machine.script("other", 'touch "$HOME/ran"') } },
  });
  machine.write("project/.mcp.json", foreign);
  assert.deepEqual(await doctor(machine, [], { cwd }), {});
  await machine.ok(["install", "mcp", "--write", "--force"], { cwd });
  assert.match((await doctor(machine, [], { cwd }))["mcp:project"], /^ok .* answers as hail/);
  machine.write("project/.mcp.json", foreign);
  assert.match((await doctor(machine, [], { cwd }))["mcp:project"], /was not tried/);
  assert.ok(!machine.has("ran"));
});

Deno.test("doctor --probe sends each reachable agent one message, under the guards", async () => {
  await using machine = new Machine();
  machine.agents({
    good: ['echo "$HAIL_MODE" >>"$HOME/calls"; echo OK', { max_calls_per_day: 1 }],
    broken: "echo No credit left >&2; exit 1",
    missing: ["", { command: "no-such-program" }],
  });
  await doctor(machine);
  assert.ok(!machine.has("calls"));
  const found = await doctor(machine, ["--probe"]);
  assert.deepEqual(Object.keys(found), ["good", "broken", "missing", "probe:good", "probe:broken"]);
  assert.match(found["probe:good"], /^ok answered in .* s: OK$/);
  assert.match(found["probe:broken"], /^FAIL [^]*No credit left/);
  assert.match((await doctor(machine, ["--probe", "good"]))["probe:good"], /^FAIL .*max_calls_per_day/);
  assert.deepEqual(machine.lines("calls"), ["advice"]);
});

Deno.test("mcp --as names the caller only where HAIL_SELF does not, and never as the person", async () => {
  await using machine = new Machine();
  machine.fake('cat; echo "socket=${SSH_AUTH_SOCK-unset}"');
  const placeholders = {
    HAIL_HOME: "${HAIL_HOME}",
    HAIL_CONFIG: "${env:HAIL_CONFIG}",
    SSH_AUTH_SOCK: "${SSH_AUTH_SOCK}",
  };
  const cases = [["", "installed"], ["${HAIL_SELF}", "installed"], ["called", "called"], [
    "user",
    "unknown-agent",
  ]];
  for (const [HAIL_SELF, sender] of cases) {
    const server = startMcp(machine, { ...placeholders, HAIL_SELF }, ["--as", "installed"]);
    const { data } = await server.call("hail_ask", { agent: "fake", message: "x" });
    assert.match(data.reply, new RegExp(`from: ${sender} [^]*socket=unset`));
  }
  assert.equal(machine.kinds().length, 2 * cases.length);
  await machine.fails(2, ["mcp", "--as", "user"], /keeps for itself/);
});
