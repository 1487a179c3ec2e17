import assert from "node:assert/strict";
import { connectClient, RECORDER } from "../../support/delegating.ts";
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

Deno.test(
  "stopping Claude Code's turn ends the approval that it asked for, and no other",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const request = { agent: "fake", message: "Delete the cache", mode: "execute" };
    machine.fake(RECORDER);
    setUpInteractiveClaude(
      machine,
      ({ tools }) =>
        tools.length === 0 ? { text: "A title" } : REAL_AGENTS.claude.mcp("hail", "hail_ask", request),
    );
    await machine.ok(["install", "claude-code"]);
    await machine.ok(["daemon", "start"]);
    const claude = await openLiveClaude(machine, "web");
    const { name } = await until("it is listed", async () => (await machine.json(["sessions", "--all"]))[0]);
    await machine.ok(["sessions", "share", name]);
    await claude.enter("Have the cache deleted.");
    await claude.shows(/Run exactly this/);
    const other = await connectClient(machine, () => new Promise(() => {}), { HAIL_SELF: "claude" });
    other.call("hail_ask", request).catch(() => {});
    await until("the other form is open", () => other.forms.length === 1);
    const [own, { id }] = await machine.json(["approvals"]);
    await until(
      "sessions says how to answer the form from outside",
      async () => (await machine.hail(["sessions"])).stderr.includes(`or run: hail approve ${own.id}`),
    );

    await machine.ok(["stop", `live:${name}`]);
    assert.deepEqual((await machine.json(["approvals"])).map(({ id }) => id), [id]);
    assert.ok(!machine.has("runs"));
  },
);
