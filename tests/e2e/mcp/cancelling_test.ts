// A client drops the result of a request that it has cancelled, and with it the id of the work.

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { connectClient, YES } from "../../support/delegating.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { openTitles } from "../../support/questions.ts";
import { until, untilGone } from "../../support/waiting.ts";

const GATED = `echo $$ >"$HOME/$HAIL_SELF.pid"; ${gate()}; echo done`;
const IMPATIENT = { mcp: { wait_seconds: 0.3 }, human: { transports: ["local"] } };
const ASK = { agent: "fake", message: "x" };
const INFO = { name: "test", version: "1" };

const launch = (machine: Machine) => ({ command: HAIL, args: ["mcp"], env: machine.env, cwd: machine.home });
const cancelOf = (requestId: number) => ({ method: "notifications/cancelled", params: { requestId } });

function untilStatuses(machine: Machine, ...wanted: string[]) {
  const statuses = async () => (await machine.json(["tasks"])).map(({ status }) => status).join();
  return until(`the tasks are ${wanted}`, async () => await statuses() === wanted.join());
}

for (const mode of ["legacy", { pin: "2026-07-28" }] as const) {
  Deno.test(`a cancel that crosses the id on its way ends the work (${mode.pin ?? mode})`, async () => {
    await using machine = new Machine();
    machine.agents({ asked: GATED, sent: GATED, member: GATED, quick: "echo OK" }, IMPATIENT);
    const client = new Client(INFO, { versionNegotiation: { mode } });
    const transport = new StdioClientTransport(launch(machine));
    await client.connect(transport);
    machine.defer(() => client.close());
    await client.callTool({ name: "hail_list", arguments: {} });

    const read = transport.onmessage;
    /** The server has written the result, and the client cancels before it has read that. */
    async function cross(name: string, input: object, agent?: string) {
      const [unread, stop] = [[], new AbortController()];
      transport.onmessage = (message) => unread.push(message);
      const called = client.callTool({ name, arguments: input }, { signal: stop.signal });
      await until("the result has come", () => unread.some(({ result }) => result?.structuredContent.task));
      const pid = agent && await machine.pid(agent);
      stop.abort();
      await assert.rejects(called);
      unread.forEach(transport.onmessage = read);
      if (pid) await untilGone(pid);
    }
    await cross("hail_ask", { ...ASK, agent: "asked" }, "asked");
    await cross("hail_send", { ...ASK, agent: "sent" }, "sent");
    await cross("hail_council", { question: "x", agents: ["member", "quick"] }, "member");
    await untilStatuses(machine, "cancelled", "cancelled", "cancelled");
    await cross("hail_ask_human", { title: "Go?" });
    await until("the question is withdrawn", async () => (await openTitles(machine)).length === 0);
  });
}

Deno.test("a client that cancels its first call, reads no more and leaves, leaves no agent", async () => {
  await using machine = new Machine();
  machine.fake(GATED, {}, IMPATIENT);
  const mcp = startMcp(machine);
  const request = mcp.startCall("hail_ask", ASK);
  const [agent] = await Promise.all([machine.pid("fake"), mcp.answerTo(request)]);
  mcp.post(cancelOf(request));
  mcp.endInput();
  await untilGone(agent, mcp.pid);
  await untilStatuses(machine, "cancelled");
});

for (const isAtOnce of [true, false]) {
  const when = isAtOnce ? "as soon as it has its result" : "at the end of its turn";
  Deno.test(`a 1.x client that cancels each call ${when} keeps its tasks`, async () => {
    await using machine = new Machine();
    machine.fake(GATED, {}, IMPATIENT);
    const client = new OldClient(INFO);
    await client.connect(new OldTransport(launch(machine)));
    machine.defer(() => client.close());
    const turn = new AbortController();
    for (const name of ["hail_ask", "hail_send", "hail_ask"]) {
      const own = isAtOnce ? new AbortController() : undefined;
      await client.callTool({ name, arguments: ASK }, undefined, { signal: (own ?? turn).signal });
      own?.abort();
    }
    await client.ping();
    turn.abort();
    await client.callTool({ name: "hail_ask", arguments: ASK });
    machine.write("go", "");
    await untilStatuses(machine, "completed", "completed", "completed", "completed");
  });
}

Deno.test("a hail_send that is cancelled starts no task, or ends the one that it has just made", async () => {
  await using machine = new Machine();
  machine.agents({ fake: GATED, far: ["echo OK", { host: "far.invalid" }] }, { tasks: { max_running: 1 } });
  machine.write("bin/ssh", `#!/bin/sh\n: >"$HOME/probing"; ${gate()}`, 0o755);
  const mcp = startMcp(machine, { PATH: `${machine.path("bin")}:${machine.env.PATH}` });
  const early = { id: 99, method: "tools/call", params: { name: "hail_send", arguments: ASK } };
  mcp.send([early, cancelOf(99)].map((at) => `${JSON.stringify({ jsonrpc: "2.0", ...at })}\n`).join(""));
  await mcp.call("hail_send", ASK);
  await machine.pid("fake");

  // The sender of a queued task tries a host that hail has never reached.
  const request = mcp.startCall("hail_send", { ...ASK, agent: "far" });
  await until("the task is made, and its id is not given yet", () => machine.has("probing"));
  mcp.post(cancelOf(request));
  await untilStatuses(machine, "working", "cancelled");
  machine.write("go", "");
  await untilStatuses(machine, "completed", "cancelled");
});

Deno.test("cancelling an execute after its approval ends the agent", async () => {
  await using machine = new Machine();
  machine.fake(GATED);
  const { client } = await connectClient(machine, () => YES);
  const stop = new AbortController();
  const execute = { name: "hail_ask", arguments: { ...ASK, mode: "execute" } };
  const called = client.callTool(execute, { signal: stop.signal });
  const agent = await machine.pid("fake");
  stop.abort();
  await assert.rejects(called);
  await untilGone(agent);
  await untilStatuses(machine, "cancelled");
});
