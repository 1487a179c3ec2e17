import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";

Deno.test(
  "real Claude Code stops at what is left of the cap, in a resumed session too",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const { requests } = setUpRealAgent(
      "claude",
      machine,
      ({ userText }) => userText.includes("Loop") ? REAL_AGENTS.claude.shell("true") : { text: "OK" },
    );
    const [{ cost_usd: each }] = await machine.json(["claude", "One", "--thread=t1"]);
    machine.configure({ agents: { claude: { preset: "claude", max_cost_per_day: 6.5 * each } } });
    for (let i = 0; i < 3; i++) await machine.ok(["claude", "More", "--thread=t1"]);
    const { code, stdout, stderr } = await machine.hail(["claude", "Loop", "--thread=t1"]);
    assert.deepEqual([code, requests.length], [4, 7], stderr);
    assert.match(stderr, /stopped at its budget/);
    assert.doesNotMatch(stdout, /\$/);
    await machine.fails(75, ["claude", "x"], /has spent its budget/);
  },
);
