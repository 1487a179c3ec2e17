import assert from "node:assert/strict";
import { startServe } from "../../support/http_server.ts";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { listTools } from "../../support/mission_day.ts";
import { startMissions } from "../../support/missions.ts";
import { until } from "../../support/waiting.ts";

Deno.test("HAI-MCP's HTTP variables choose the address and token of a mission server", async () => {
  await using machine = new Machine();
  const serve = ["serve", "--tools=missions"];
  await machine.fails(2, serve, /will not listen on "0.0.0.0"/, { env: { HAI_HTTP_HOST: "0.0.0.0" } });
  await machine.fails(2, serve, /HAI_HTTP_PORT/, { env: { HAI_HTTP_PORT: "web" } });
  const env = { HAI_HTTP_HOST: "127.0.0.2", HAI_HTTP_PORT: "0", HAI_HTTP_TOKEN: "t".repeat(32) };
  const { soFar } = machine.start(serve, { env });
  await until(
    "it serves",
    () => /^http:\/\/127\.0\.0\.2:(?!8765\/)/.test(soFar.stdout) && /in .*HAI_HTTP_TOKEN/.test(soFar.stderr),
  );
});

Deno.test("the mission tools are served over HTTP too, with annotations, and only when asked for", async () => {
  await using machine = new Machine();
  const { client, call } = await (await startServe(machine, ["--tools", "missions"])).connect();
  const { tools } = await client.listTools();
  const overStdio = startMissions(machine);
  assert.deepEqual(tools.map(({ name }) => name.slice(4)), [...(await listTools(overStdio.server)).keys()]);
  assert.ok(tools.every(({ annotations }) => annotations.openWorldHint === false));
  assert.deepEqual(
    tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name.slice(4)).sort(),
    [
      ...[
        "check_git_hygiene",
        "check_retry",
        "check_source_freshness",
        "get_contract",
        "get_next_step",
        "health",
      ],
      ...["read_artifacts", "read_inbox", "recover", "skill_status", "status"],
    ],
  );
  assert.equal(JSON.parse((await call("hai_set_focus", { focus_id: "a" })).result).ok, true);
  assert.equal((await overStdio("status")).focus_id, "a");

  const byDefault = [...(await listTools(startMcp(machine))).values()].map(({ name }) => name);
  assert.deepEqual(byDefault.filter((name) => !name.startsWith("hail_")), []);
});
