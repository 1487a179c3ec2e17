import assert from "node:assert/strict";
import { Machine, messageIn } from "../../support/machine.ts";
import { type OllamaStep, startOllamaServer } from "../../support/ollama_server.ts";
import { locate, needs } from "../../support/programs.ts";

Deno.test(
  "real Ollama gives a long line whole and without its thinking, and gets the history",
  needs("ollama"),
  async () => {
    const words = Array.from({ length: 60 }, (_, i) => `word${i} `);
    await using server = startOllamaServer(() => ({ thinking: "Let me think.", pieces: words }));
    await using machine = new Machine();
    machine.configure({ agents: { llama: { preset: "ollama", bin: locate("ollama") } } });
    for (const flags of [[], ["--model=small"]]) {
      assert.equal(
        await machine.ok(["llama", "/bye 'now'", "--thread=t1", ...flags], server),
        words.join(""),
      );
    }
    machine.write("logo.png", new Uint8Array([137, 80, 78, 71, 13, 10, 26, 10, ...new Uint8Array(600)]));
    const [{ input_tokens, output_tokens, warnings }] = await machine.json(
      ["llama", "Move ./logo.png"],
      server,
    );
    assert.match(warnings[0], /took a path out of the prompt/);
    assert.deepEqual([input_tokens, output_tokens], [10, 5]);
    assert.deepEqual(server.requests.slice(0, 2).map(({ model }) => model), ["llama3.2", "small"]);
    assert.equal(messageIn(server.requests[0].prompt), "/bye 'now'");
    assert.match(server.requests[1].prompt, /\[llama\] word0 word1/);
  },
);

Deno.test("real Ollama's failures are failures, even the one with exit 0", needs("ollama"), async () => {
  let step: OllamaStep;
  await using server = startOllamaServer(() => step);
  await using machine = new Machine();
  machine.configure({ agents: { llama: { preset: "ollama", bin: locate("ollama") } } });
  step = { status: 500, error: "out of memory" };
  assert.doesNotMatch(await machine.fails(6, ["llama", "x"], /out of memory/, server), /\[\?25l|⠋/);
  step = { status: 429, error: "you've reached your hourly usage limit" };
  await machine.fails(75, ["llama", "x"], /is at a usage limit.*hourly/, server);
  step = { status: 503, error: "server busy, please try again.  maximum pending requests exceeded" };
  await machine.fails(75, ["llama", "x"], /overloaded.*server busy/, server);
  step = { pieces: [] };
  await machine.fails(6, ["llama", "x"], /gave no answer/, server);
  step = { pieces: ["PART ONE,"], breaks: true };
  const broken = await machine.hail(["llama", "x", "--json"], server);
  const { outcome, reply } = JSON.parse(broken.stdout);
  assert.deepEqual([broken.code, outcome, reply], [4, "cut", "PART ONE,"]);
  step = { status: 401, error: "unauthorized" };
  const { code, stdout, stderr } = await machine.hail(["llama", "x"], server);
  assert.equal(code, 4, stdout + stderr);
  assert.match(stderr, /Run:\n {2}ollama signin/);
});
