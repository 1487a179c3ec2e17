import assert from "node:assert/strict";
import { parseDuration } from "../../../src/base/text/times.ts";
import { Machine } from "../../support/machine.ts";

const SECONDS = {
  "90": 90,
  "90s": 90,
  "1h30m": 5400,
  "1d": 86_400,
  "2w": 1_209_600,
  "1.5h": 5400,
  "500ms": 0.5,
};

Deno.test("a length of time is bare seconds, or amounts with units", () => {
  for (const [text, seconds] of Object.entries(SECONDS)) assert.equal(parseDuration(text), seconds, text);
  for (const text of ["", "soon", "-5", "1h30", "h", "1 h", "1y", "1.2.3", "1e3", "99999w"]) {
    assert.equal(parseDuration(text), undefined, text);
  }
});

for (const text of ["90", "1h30m", "2w"] as const) {
  Deno.test(`every flag, setting and variable for a length of time takes ${text}`, async () => {
    await using machine = new Machine();
    const seconds = SECONDS[text];
    machine.agents({ plain: "echo OK", own: ["echo OK", { timeout: text }] }, {
      timeouts: { advice: text },
      profiles: { slow: { timeout: text } },
      mcp: { wait_seconds: text },
      missions: { check_timeout: text },
      human: { timeout: text, approval_timeout: text, idle_shutdown: text },
    });
    await machine.ok(["add", "added", "--command", "cat", "--set", `timeout=${text}`]);
    const asks = [["plain", "--timeout", text], ["own"], ["added"], ["plain", "--mode=advice"], [
      "plain",
      "--profile=slow",
    ]];
    await Promise.all(asks.map(async (ask) => {
      assert.equal((await machine.json([...ask, "x", "--dry-run"]))[0].timeout, seconds, ask.join(" "));
    }));

    const [{ id }] = await machine.json(["send", "own", "x"]);
    assert.match(await machine.ok(["wait", id, "--timeout", text]), /OK/);
    assert.equal((await machine.json(["usage", "--since", text]))[0].calls, 1);
    const before = Date.now();
    await machine.ok(["human", "away", "--for", text], { env: { HITL_TIMEOUT: text } });
    const start = Date.parse(machine.read(".hail/away").trim()) - seconds * 1000;
    assert.ok(start >= before && start <= Date.now() + 1000, machine.read(".hail/away"));
  });
}
