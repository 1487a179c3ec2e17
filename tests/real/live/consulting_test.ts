import assert from "node:assert/strict";
import { openLiveClaude, setUpInteractiveClaude } from "../../support/live/claude.ts";
import { installLiveCodex, openLiveCodex } from "../../support/live/codex.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS } from "../../support/real_agents.ts";
import { until } from "../../support/waiting.ts";

const [QUESTION, ANSWER] = ["Which port does the API use?", "It listens on 8731."];
const CODEX = "live:shop/api";

Deno.test(
  "an interactive Claude Code consults an interactive Codex",
  needs("claude", "codex", "tmux"),
  async () => {
    await using machine = new Machine();
    machine.configure({
      agents: { claude: { preset: "claude" }, codex: { preset: "codex" } },
      policy: { act: { claude: [CODEX] } },
    });
    const codexModel = installLiveCodex(machine, () => ({ text: ANSWER }));
    const ask = REAL_AGENTS.claude.mcp("hail", "hail_ask", {
      agent: CODEX,
      message: QUESTION,
      mode: "action",
    });
    setUpInteractiveClaude(machine, ({ tools, toolResults: [result] }) => {
      if (tools.length === 0) return { text: "A title" };
      return result === undefined
        ? ask
        : { text: `Codex says: ${result.includes(ANSWER) ? ANSWER : result}` };
    });
    await machine.ok(["install", "claude-code"]);
    const [codex, claude] = await Promise.all([
      openLiveCodex(machine, "shop/api"),
      openLiveClaude(machine, "web"),
    ]);
    await until("both are listed", async () => (await machine.json(["sessions"])).length === 2);

    await claude.enter("Ask Codex for the port.");
    await claude.shows(new RegExp(`Codex says: ${ANSWER}`));
    await codex.shows(new RegExp(ANSWER));
    const asked = codexModel.requests.filter(({ body }) => body!.includes(QUESTION));
    assert.equal(asked.length, 1);
    assert.match(asked[0].toolResults.at(-1)!, /from: claude/);
    assert.ok(!asked[0].userText.includes(QUESTION));
  },
);
