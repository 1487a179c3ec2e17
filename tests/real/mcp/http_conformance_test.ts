import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { startServe } from "../../support/http_server.ts";
import { Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";

/** The other 27 need the suite's own test tools, or resources, prompts, completion or logging. */
const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

/** The suite cannot send a token. This adds one, and passes all else on as it came, Host included. */
async function startTokenProxy(machine: Machine, { url, token }) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const onward = request(url, { method: incoming.method, headers, agent: false }, (response) => {
      outgoing.writeHead(response.statusCode, response.headers);
      response.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  machine.defer(async () => {
    proxy.closeAllConnections();
    await once(proxy.close(), "close");
  });
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

Deno.test(
  "hail serve passes MCP's conformance scenarios for a tools server",
  needs("conformance"),
  async (t) => {
    await using machine = new Machine();
    const url = await startTokenProxy(machine, await startServe(machine));
    for (const scenario of SCENARIOS) {
      await t.step(scenario, async () => {
        const args = ["server", "--url", url, "--scenario", scenario];
        const { code, stdout, stderr } = await machine.spawn(locate("conformance")!, args).done;
        assert.equal(code, 0, stdout + stderr);
        assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
      });
    }
  },
);
