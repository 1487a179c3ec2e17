import assert from "node:assert/strict";
import { skippingClock } from "../../support/clock.ts";
import { startPhone } from "../../support/delegating.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { endsWith, idOf } from "../../support/questions.ts";

Deno.test("the time that an agent, or one that it asked, waits for the person does not count", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { tables } = await startPhone(machine);
  const tool = { name: "hail_ask_human", arguments: { title: "By tool" } };
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "a", version: "1" } };
  machine.write(
    "requests",
    [{ id: 1, method: "initialize", params: hello }, { id: 2, method: "tools/call", params: tool }]
      .map((request) => `${JSON.stringify({ jsonrpc: "2.0", ...request })}\n`).join(""),
  );
  machine.agents({
    command: `${HAIL} human ask -t "By command" </dev/null`,
    tool:
      `{ cat requests; until grep -qs Fine replies; do sleep 0.1; done; } | ${HAIL} mcp >replies; echo Fine`,
    outer: `${HAIL} inner x </dev/null`,
    inner: `${HAIL} human ask -t "From inside" </dev/null`,
    idle: "echo $$ >idle.pid; sleep 300",
  }, tables);
  const asks = ["command", "tool", "outer"].map((agent) => machine.start([agent, "x", "--timeout=8"]));
  const ids = await Promise.all(
    ["By command", "By tool", "From inside"].map((title) => idOf(machine, title)),
  );
  // Another call's clock runs on, and shows that their time would be over.
  const idle = machine.start(["idle", "x", "--timeout=8"]);
  await machine.pid("idle");
  clock.advance(8);
  await endsWith(idle, 75, "", /timed out/);
  for (const id of ids) await machine.ok(["human", "answer", id, "--text=Fine"]);
  for (const { done } of asks) {
    const { code, stdout, stderr } = await done;
    assert.deepEqual([code, stdout], [0, "Fine\n"], stderr);
  }
});
