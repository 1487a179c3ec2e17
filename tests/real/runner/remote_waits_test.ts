// A remote agent asks the person through its own machine's hail, whose journal the caller cannot read.

import assert from "node:assert/strict";
import { startPhone } from "../../support/delegating.ts";
import { countRemoteWaits } from "../../support/journal_rows.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { idOf } from "../../support/questions.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

const ask = (title: string) => `${HAIL} human ask -t ${title} </dev/null`;

Deno.test(
  "a remote agent's wait for the person does not count, unless its waiter was killed",
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    far.agents({ unused: "cat" }, (await startPhone(far)).tables);
    const tool = { name: "hail_ask_human", arguments: { title: "Tool" } };
    const hello = {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "a", version: "1" },
    };
    far.write(
      "requests",
      [{ id: 1, method: "initialize", params: hello }, { id: 2, method: "tools/call", params: tool }]
        .map((request) => `${JSON.stringify({ jsonrpc: "2.0", ...request })}\n`).join(""),
    );
    const host = "box";
    machine.agents({
      tool: [
        `{ cat requests; until grep -qs Fine replies; do sleep 0.1; done; } | ${HAIL} mcp >replies; echo Fine`,
        { host },
      ],
      outer: `${HAIL} inner x </dev/null`,
      inner: [ask("Command"), { host }],
      served: [`touch served; ${gate("answered")}; echo Fine`, { host, preset: "hermes" }],
      killed: [`${ask("Killed")} & echo $! >waiter.pid; sleep 300`, { host }],
    });
    const start = (agent: string) => machine.start([agent, "x", "--timeout=10"]);
    const asks = ["tool", "outer", "served"].map(start);
    await until("the gateway has its turn", () => far.has("served"));
    // A gateway was there before the call, and has none of its variables.
    const gateway = far.spawn("sh", ["-c", `${ask("Gateway")}; touch answered`], {
      env: { HAIL_SELF: "served" },
    });
    const ids = await Promise.all(["Tool", "Command", "Gateway"].map((title) => idOf(far, title)));

    // This call starts last, so its end shows that the others' time would be over, and that their waits are not its own.
    const killed = start("killed");
    await idOf(far, "Killed");
    await until(
      "the caller knows",
      () => countRemoteWaits(machine) === 4,
    );
    Deno.kill(await far.pid("waiter"), "SIGKILL");
    const ended = await killed.done;
    assert.equal(ended.code, 75, ended.stderr);
    assert.match(ended.stderr, /timed out/);

    for (const id of ids) await far.ok(["human", "answer", id, "--text=Fine"]);
    for (const { done } of [...asks, gateway]) {
      const { code, stdout, stderr } = await done;
      assert.deepEqual([code, stdout], [0, "Fine\n"], stderr);
    }
  },
);
