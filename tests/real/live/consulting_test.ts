import assert from "node:assert/strict";
import { installLiveCodex, openLiveCodex } from "../../support/live/codex.ts";
import { openLivePi } from "../../support/live_pi.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { until } from "../../support/waiting.ts";

const [QUESTION, ANSWER] = ["Which port does the API use?", "It listens on 8731."];

Deno.test("an interactive pi consults an interactive Codex", needs("pi", "codex", "tmux"), async () => {
  await using machine = new Machine();
  machine.configure({ agents: { pi: { preset: "pi" } }, policy: { act: { pi: ["live:shop/api"] } } });
  const codexModel = installLiveCodex(machine, () => ({ text: ANSWER }));
  const ask = REAL_AGENTS.pi.mcp("hail", "hail_ask", {
    agent: "live:shop/api",
    message: QUESTION,
    mode: "action",
  });
  setUpRealAgent("pi", machine, ({ tools, toolResults: [result] }) => {
    if (tools.length === 0) return { text: "A title" };
    return result === undefined
      ? ask
      : { text: `Codex says: ${/It listens[^.]*\./.exec(result)?.[0] ?? result}` };
  });
  await machine.ok(["install", "pi"]);
  const [codex, asker] = await Promise.all([
    openLiveCodex(machine, "shop/api"),
    openLivePi(machine, { name: "web" }),
  ]);
  await until(
    "Codex is listed",
    async () => (await machine.json(["sessions"])).some(({ name }) => name === "shop/api"),
  );

  await asker.enter("Ask Codex for the port.");
  await asker.shows(new RegExp(`Codex says: ${ANSWER}`));
  await codex.shows(new RegExp(ANSWER));
  const asked = codexModel.requests.filter(({ body }) => body!.includes(QUESTION));
  assert.equal(asked.length, 1);
  assert.match(asked[0].toolResults.at(-1)!, /from: pi/);
  assert.ok(!asked[0].userText.includes(QUESTION));
});
