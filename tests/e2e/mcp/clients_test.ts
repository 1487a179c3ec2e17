import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { driveEveryTool } from "../../support/every_tool.ts";
import { HAIL, Machine } from "../../support/machine.ts";

const INFO = { name: "test", version: "1" };

const launch = (machine: Machine) => ({ command: HAIL, args: ["mcp"], env: machine.env, cwd: machine.home });

Deno.test("the official 1.x client drives every tool", async () => {
  await using machine = new Machine();
  const client = new OldClient(INFO);
  await client.connect(new OldTransport(launch(machine)));
  await driveEveryTool(machine, client).finally(() => client.close());
});

for (const [era, mode] of [["2025-11-25", "legacy"], ["2026-07-28", { pin: "2026-07-28" }]] as const) {
  Deno.test(`the official 2.x client drives every tool on protocol ${era}`, async () => {
    await using machine = new Machine();
    const client = new Client(INFO, { versionNegotiation: { mode } });
    await client.connect(new StdioClientTransport(launch(machine)));
    const version = client.getNegotiatedProtocolVersion();
    await driveEveryTool(machine, client).finally(() => client.close());
    assert.equal(version, era);
  });
}
