// Images and schemas on their way through a worker, an approval, the MCP server and the library.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { globSync } from "node:fs";
import { ask, council, send, wait } from "../../../mod.ts";
import { png, VERDICT_SCHEMA } from "../../support/attachments.ts";
import { connectClient, YES } from "../../support/delegating.ts";
import { gate, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { setUpViewers } from "../../support/viewers.ts";
import { until } from "../../support/waiting.ts";

const [SHOT, OTHER] = [png(1), png(2)];
const HASH = createHash("sha256").update(SHOT).digest("hex");
const SEEN = [`700 600 1-shot.png ${HASH}`];
const VERDICT = { verdict: "ship", id: 7 };
const SAYS_VERDICT = `echo 'Here: ${JSON.stringify(VERDICT)}'`;

Deno.test("a queued task keeps its image and schema as they were sent, and its ref stands for both", async () => {
  await using machine = new Machine();
  const { seen } = setUpViewers(machine, `${gate()}; ${SAYS_VERDICT}`);
  machine.write("shot", SHOT);
  machine.write("schema", JSON.stringify(VERDICT_SCHEMA));
  await machine.ok(["send", "viewer", "--thread=t", "First"]);
  const request = [
    "send",
    "viewer",
    "--thread=t",
    "--ref=r",
    "--context=shot",
    "--schema=schema",
    "Judge it",
  ];
  const [{ id }] = await machine.json(request);
  machine.write("schema", '{"type": "array"}');
  await machine.fails(2, request, /the ref "r" was used for another request/);
  machine.write("schema", JSON.stringify(VERDICT_SCHEMA));
  machine.write("shot", OTHER);
  await machine.fails(2, request, /the ref "r" was used for another request/);
  machine.write("go", "");
  const [{ result, value }] = await machine.json(["wait", id]);
  assert.deepEqual([result, value], [JSON.stringify(VERDICT), VERDICT]);
  assert.equal(seen().at(-1), SEEN[0]);
});

Deno.test("an approval shows the schema and each image's hash, and runs with those very bytes", async () => {
  await using machine = new Machine();
  const { seen } = setUpViewers(machine, SAYS_VERDICT);
  machine.write("shot", SHOT);
  const { call, forms } = await connectClient(machine, () => (machine.write("shot", OTHER), YES));
  const request = { agent: "viewer", message: "Fix this", mode: "execute", thread: "t" };
  const { value } = await call("hail_ask", { ...request, context_files: ["shot"], schema: VERDICT_SCHEMA });
  assert.deepEqual([value, seen()], [VERDICT, SEEN]);
  assert.match(forms[0], /Schema:\n> \{[^]*"verdict"/);
  assert.deepEqual((await machine.json(["audit"]))[0].context_sha256, [HASH]);

  // An approved call starts a conversation of its own, so the thread's image goes along, and is shown again.
  await call("hail_ask", request);
  assert.deepEqual(seen(), SEEN);
  for (const form of forms) {
    assert.ok(form.includes(`Attached: shot (image/png, ${SHOT.length} bytes, SHA-256 ${HASH})`));
  }
  assert.equal(forms.length, 2);
});

Deno.test("over MCP, an image obeys the path rules, and a value keeps its digits", async () => {
  await using machine = new Machine();
  const json = '{"verdict":"ship","id":12345678901234567890}';
  const { seen } = setUpViewers(machine, `echo '${json}'`);
  machine.write("shot", SHOT);
  Deno.symlinkSync(machine.write("../outside.png", SHOT), machine.path("link.png"));
  const { call, soFar } = startMcp(machine);
  const request = { agent: "viewer", message: "Judge it", schema: VERDICT_SCHEMA };
  assert.match((await call("hail_ask", { ...request, context_files: ["link.png"] })).text, /it is outside/);
  assert.match(
    (await call("hail_ask", { ...request, schema: { type: "text" } })).text,
    /not a valid JSON Schema/,
  );
  assert.deepEqual(seen(), []);

  assert.equal((await call("hail_ask", { ...request, context_files: ["shot"] })).data.reply, json);
  assert.ok(soFar.stdout.includes(`"value":${json}`));
  const question = {
    question: "Ship?",
    agents: ["viewer", "single"],
    context_files: ["shot"],
    schema: VERDICT_SCHEMA,
  };
  const { data } = await call("hail_council", question);
  assert.deepEqual(data.answers.map(({ value }) => value.verdict), ["ship", "ship"]);
});

Deno.test("the library takes images and a schema, and gives the value", async () => {
  await using machine = new Machine();
  const { seen } = setUpViewers(machine, SAYS_VERDICT);
  const options = { env: machine.env, context: [machine.write("shot", SHOT)], schema: VERDICT_SCHEMA };
  assert.deepEqual([(await ask("viewer", "Judge it", options)).value, seen()], [VERDICT, SEEN]);
  const { answers } = await council(["viewer", "single"], "Ship?", options);
  assert.deepEqual(answers.map(({ value }) => value), [VERDICT, VERDICT]);
  await assert.rejects(send("viewer", "Judge it", { ...options, schema: { $ref: "other.json" } }), {
    kind: "usage",
  });
  const [{ id }] = await machine.json(["send", "viewer", `--schema=${machine.write("s", "{}")}`, "Judge it"]);
  assert.deepEqual((await wait(id, { env: machine.env })).value, VERDICT);
});

Deno.test("killing hail leaves no copy of an image, and makes no answer of a reply that does not fit", async () => {
  await using machine = new Machine();
  const corrects = `grep -q 'does not fit' "$HOME/prompt" && { touch "$HOME/correcting"; sleep 60; }`;
  const { seen } = setUpViewers(machine, `${corrects}; ${gate()}; echo Ship it.`);
  const looking = machine.start(["viewer", "Look"], { stdin: SHOT });
  await until("the agent has the image", () => seen().length > 0);
  looking.kill();
  await until("the copy is removed", () => globSync(`${machine.root}/tmp/hail-files-*`).length === 0);

  machine.write("go", "");
  const judging = machine.start(["viewer", `--schema=${machine.write("s", "{}")}`, "--thread=t", "Judge it"]);
  await until(
    "the first reply is stored",
    async () =>
      machine.has("correcting") && (await machine.ok(["thread", "t", "--steps"])).includes("Ship it."),
  );
  judging.kill();
  await judging.done;
  assert.deepEqual((await machine.messages()).map(({ kind }) => kind), ["ask", "error", "ask", "error"]);
});
