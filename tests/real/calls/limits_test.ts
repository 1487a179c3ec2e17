// Each limit at ten times its size, in a process that cannot have more than 512 MiB.

import assert from "node:assert/strict";
import { INITIALIZE, startServe } from "../../support/http_server.ts";
import { openWire } from "../../support/live_session.ts";
import { HAIL, Machine, type RunOptions } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { locate, needs } from "../../support/programs.ts";
import { until } from "../../support/waiting.ts";

const CAPPED = needs("prlimit");
const MIB = 1024 * 1024;
/** Half of it goes to the space that V8 reserves for code. */
const CAP = [`--data=${1024 * MIB}`, "--core=0"];
const COUNTER = "wc -c";

class CappedMachine extends Machine {
  override start(args: string[], options?: RunOptions) {
    return this.spawn(locate("prlimit")!, [...CAP, HAIL, ...args], options);
  }
}

const bytes = (count: number, value = 0x78) => new Uint8Array(count).fill(value);
const printing = (count: number) => `head -c ${count} /dev/zero | tr '\\0' x`;

Deno.test("the cap lets a program hold 300 MiB, but not 600", CAPPED, async () => {
  await using machine = new Machine();
  const holds = async (mib: number) => {
    const program = `Array.from({ length: ${mib} }, () => new ArrayBuffer(${MIB}))`;
    return (await machine.spawn(locate("prlimit")!, [...CAP, Deno.execPath(), "eval", program]).done).code ===
      0;
  };
  assert.deepEqual([await holds(300), await holds(600)], [true, false]);
});

Deno.test("a message that is too long is refused, with max_chars raised or not", CAPPED, async () => {
  await using machine = new CappedMachine();
  machine.agents({ usual: COUNTER, raised: [COUNTER, { max_chars: 80e6 }] });
  await machine.fails(2, ["usual"], /are 31000000 bytes, and hail takes 4194304/, { stdin: bytes(31e6) });
  await machine.fails(2, ["raised"], /raised takes 8000000\. Shorten it/, { stdin: bytes(31e6) });
  await machine.fails(2, ["send", "raised"], /more than 32 MB/, { stdin: bytes(80e6) });
  assert.deepEqual(machine.kinds(), []);
});

Deno.test("context that is too large is refused before it is decoded", CAPPED, async () => {
  await using machine = new CappedMachine();
  const refuses = (content: Uint8Array, reason: RegExp) =>
    machine.fails(2, ["fake", "x", "--context", machine.write("file", content)], reason);
  machine.fake(COUNTER);
  await refuses(bytes(40 * MIB), /past its 4194304 bytes, which max_bytes under \[context\] can raise/);
  machine.fake(COUNTER, {}, { context: { max_bytes: 80 * MIB } });
  await refuses(bytes(80 * MIB), /past its 8388608 bytes\. /);
  await refuses(bytes(15 * MIB, 0xe9), /^hail: cannot use .* past its 8388608 bytes\. /);
  assert.deepEqual(machine.kinds(), []);
});

Deno.test("an agent that prints too much is stopped, as text, events or ACP", CAPPED, async () => {
  await using machine = new CappedMachine();
  const command = machine.script("flood", printing(160 * MIB));
  const agents = {
    text: { command },
    events: { command, parser: "claude" },
    acp: { command, preset: "acp" },
  };
  machine.configure({ agents });
  for (const name of Object.keys(agents)) await machine.fails(6, [name, "x"], /printed more than 8 MiB/);
});

Deno.test("settings that are too large or too deep are refused", CAPPED, async () => {
  await using machine = new CappedMachine();
  for (
    const [text, reason] of [
      ["#".repeat(10 * MIB), /larger than 1 MiB.*Shorten it/],
      [`a = ${"[".repeat(2000)}${"]".repeat(2000)}`, /toml:1: .*more than 200 levels deep/],
      [`[${Array(2000).fill("a").join(".")}]`, /more than 200 levels deep/],
    ] as const
  ) {
    machine.configure(text);
    await machine.fails(3, ["add", "new", "--preset", "claude"], reason);
  }
});

Deno.test("hail mcp refuses what is too large, and goes on serving", CAPPED, async () => {
  await using machine = new CappedMachine();
  machine.agents({ fake: "echo OK", flood: printing(80 * MIB) }, {
    context: { max_bytes: 8 * MIB },
    policy: { rate_per_minute: 100 },
  });
  const server = startMcp(machine);
  const ask = async (input = {}) =>
    (await server.call("hail_ask", { agent: "fake", message: "x", ...input })).text;
  server.send(bytes(160 * MIB));
  server.send("\n");
  const { error } = await until("it is refused", () => server.received().find(({ error }) => error));
  assert.match(error.message, /at most 16 MiB/);
  assert.match(await ask({ message: "x".repeat(15 * MIB) }), /hail takes 4194304/);
  assert.match(await ask({ agent: "flood" }), /printed more than 8 MiB/);
  // Small files must not each be given room for the largest.
  const context_files = [machine.write("small", "Some context.")];
  for (const text of await Promise.all(Array.from({ length: 40 }, () => ask({ context_files })))) {
    assert.match(text, /\nOK$/);
  }
});

Deno.test("hail serve refuses a body that is too large, and goes on serving", CAPPED, async () => {
  await using machine = new CappedMachine();
  const { send, url, token } = await startServe(machine);
  const headers = { authorization: `Bearer ${token}` };
  const refusal = await fetch(url, { method: "POST", headers, body: bytes(160 * MIB) });
  assert.match(`${refusal.status} ${await refusal.text()}`, /^413 .*at most 16 MiB/);
  assert.equal((await send(INITIALIZE)).status, 200);
});

Deno.test("the daemon hangs up on a frame that is too large, and goes on serving", CAPPED, async () => {
  await using machine = new CappedMachine();
  await machine.ok(["daemon", "start"]);
  const wire = openWire(machine);
  wire.socket.write(bytes(160 * MIB));
  await wire.closed();
  assert.equal((await machine.json(["daemon", "status"]))[0].pid, machine.daemons()[0]);
});
