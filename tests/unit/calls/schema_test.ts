import assert from "node:assert/strict";
import * as fc from "fast-check";
import { encode } from "../../../src/base/text/encoding.ts";
import { fitReply } from "../../../src/calls/schema/fit_reply.ts";
import { VERDICT_SCHEMA } from "../../support/attachments.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { jsonLines, type Machine } from "../../support/machine.ts";

const FITTING = '{"verdict": "ship", "id": 12345678901234567890}';
const SCHEMA = "--schema=verdict.json";

/** An agent that gives the replies in turn. It keeps each prompt and mode under its number. */
function replying(machine: Machine, ...replies: string[]) {
  machine.write("verdict.json", JSON.stringify(VERDICT_SCHEMA));
  replies.forEach((reply, i) => machine.write(`reply${i + 1}`, reply));
  return `cd; echo "$HAIL_MODE" >>runs; n=$(wc -l <runs); cat >prompt$n; cat reply$n`;
}

/** A preset of the user's with conversations, a cost and a budget. Each run costs 25 cents. */
function withConversations(machine: Machine, settings: object, before: string, ...replies: string[]) {
  replying(machine, ...replies.map((reply) => JSON.stringify(reply)));
  machine.write(
    ".config/hail/presets/talker.toml",
    `parser = "claude"\nbudget_flag = "--budget"\n[session]\nresume = ["--resume", "{session_id}"]\nlost = "gone"`,
  );
  const body = `cd; echo "$*" >>runs; n=$(wc -l <runs); cat >prompt$n
${before}
echo '{"type":"system","subtype":"init","session_id":"s1"}'
printf '{"type":"result","result":%s,"total_cost_usd":%se-2,"usage":{"input_tokens":100,"output_tokens":10}}\\n' "$(cat reply$n)" $((n * 25))`;
  machine.fake(body, { preset: "talker", ...settings });
}

Deno.test("the JSON is cut out of a fence or words, exactly as it was written", () => {
  const pretty = '{\r\n  "verdict": "ship",\r\n  "id": 1.0e3\r\n}';
  for (const json of [FITTING, pretty]) {
    for (
      const reply of [
        `\n${json}\n`,
        `\`\`\`json\n${json}\n\`\`\``,
        `It's "fine" (see [1] and {x}).\r\n~~~\r\n${json}\r\n~~~\r\nBye.`,
        `Here it is: ${json} Hope that helps.`,
        `\`${json}\``,
        `The schema has {"type": "object"}, so:\n${json}\nOnce more:\n${json}`,
      ]
    ) assert.deepEqual(fitReply(reply, VERDICT_SCHEMA), { json }, reply);
  }
  assert.deepEqual(fitReply("The count:\n```\n42\n```", { type: "integer" }), { json: "42" });
  assert.deepEqual(fitReply("The ids: [1, 2]", { type: "array" }), { json: "[1, 2]" });
});

Deno.test("what only looks like an answer is not taken for one", () => {
  for (
    const [reply, schema] of [
      [`{"old": ${FITTING}, "new": {"verdict": "ho`, VERDICT_SCHEMA],
      [`{"old": ${FITTING}, oops}`, VERDICT_SCHEMA],
      [`Either ${FITTING} or {"verdict": "hold", "id": 1}`, VERDICT_SCHEMA],
      ['- [ ] read the files\nI failed, see [1] and row["id"].', { type: "array" }],
      ["I could not count the 3 files.", { type: "integer" }],
      ["[".repeat(1_000_000), {}],
    ] as const
  ) assert.ok("misfits" in fitReply(reply, schema), reply.slice(0, 80));
});

Deno.test("each fault is named once, with its place", () => {
  assert.deepEqual(fitReply('{"verdict": "maybe", "grüße": 1}', VERDICT_SCHEMA), {
    misfits: [
      'the top: Its value does not have required property "id".',
      '/verdict: Its value does not match any of ["ship","hold"].',
      "/grüße: This is not allowed.",
    ],
  });
  const many = fitReply(JSON.stringify(Array(5000).fill(1)), { items: { type: "string" } });
  assert.equal("misfits" in many && many.misfits.at(-1), "And 4990 more.");
});

Deno.test("any JSON object comes out of any fence unchanged", async () => {
  const around = fc.constantFrom(["", ""], ["Result:\n```json\n", "\n```\nDone."], ["So:\n", "\n"]);
  await fc.assert(
    fc.property(
      fc.dictionary(fc.string(), fc.jsonValue()),
      around,
      fc.nat(2),
      (value, [before, after], indent) => {
        const json = JSON.stringify(value, null, indent);
        assert.deepEqual(fitReply(before + json + after, { type: "object" }), { json });
      },
    ),
    { seed: 17, numRuns: 60 },
  );
});

Deno.test("stdout is the bare JSON, and --json has its value with every digit", async () => {
  await using machine = new InProcessMachine();
  const fenced = `Here:\n\`\`\`json\n${FITTING}\n\`\`\`\n`;
  machine.fake(replying(machine, fenced, fenced, "Plain words."));
  assert.equal(await machine.ok(["fake", SCHEMA, "Judge it"]), FITTING);
  assert.ok(machine.read("prompt1").includes(`JSON Schema: ${JSON.stringify(VERDICT_SCHEMA)}\n`));
  const printed = await machine.ok(["fake", SCHEMA, "--json", "Judge it"]);
  assert.ok(printed.includes(`"value": ${FITTING}`), printed);
  assert.equal((await machine.messages("reply"))[0].text, FITTING);
  const [followUp] = await machine.json(["fake", "-c", "Why?"]);
  assert.deepEqual([followUp.reply, followUp.value], ["Plain words.", undefined]);
});

Deno.test("a schema is read however it was saved, and --dry-run shows it", async () => {
  await using machine = new InProcessMachine();
  machine.fake("exit 1");
  const text = JSON.stringify(VERDICT_SCHEMA, null, 2).replaceAll("\n", "\r\n");
  for (const label of ["utf-8", "utf-16le", "utf-16be"] as const) {
    machine.write("verdict.json", encode(text, { label, hasBom: true }));
    assert.deepEqual(
      (await machine.json(["fake", SCHEMA, "--dry-run", "Judge it"]))[0].schema,
      VERDICT_SCHEMA,
    );
  }
  for (
    const schema of [
      {},
      { $schema: "http://json-schema.org/draft-04/schema#", minimum: 1, exclusiveMinimum: true },
      { $id: "urn:tree", $ref: "#/$defs/node", $defs: { node: { items: { $ref: "#/$defs/node" } } } },
      { properties: { type: { type: ["string", "null"] }, id: {}, $ref: { const: { $ref: "data" } } } },
    ]
  ) {
    machine.write("verdict.json", JSON.stringify(schema));
    assert.match(await machine.ok(["fake", SCHEMA, "--dry-run", "Judge it"]), /^reply: +JSON that fits/m);
  }
});

Deno.test("a bad schema is a usage error, and nothing runs or is recorded", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ a: "touch ran", b: "touch ran" });
  const cases: [string | Uint8Array, RegExp][] = [
    ["", /is empty/],
    ['{\n"type": "object",\n}', /is not valid JSON at line 3/],
    ["type: object", /is not valid JSON/],
    [Uint8Array.of(0x7b, 0, 0x7d, 0), /UTF-16 without a byte order mark/],
    ["[1]", /is not a JSON Schema/],
    ['{"verdict": "ship"}', /has no keyword such as "type"/],
    ['{"name": "app", "type": "module"}', /at \/type: .*"object","array"/],
    ['{"properties": {"a": {"required": true}}}', /at \/properties\/a\/required: /],
    ['{"properties": {"a": "string"}}', /at \/properties\/a: /],
    ['{"pattern": "("}', /at \/pattern: /],
    ['{"items": {"$ref": "https://example.com/a.json"}}', /hail fetches nothing/],
    ['{"$ref": "#/$defs/missing"}', /leads to nothing in it\. Correct it/],
    ['{"$ref": "#"}', /a \$ref leads back to itself/],
    ['{"items": {"$dynamicRef": "#node"}}', /\$dynamicRef/],
    [JSON.stringify({ enum: ["x".repeat(70_000)] }), /may be 65536/],
  ];
  for (const [content, reason] of cases) {
    machine.write("verdict.json", content);
    await machine.fails(2, ["a", SCHEMA, "Judge it"], reason);
  }
  await machine.fails(2, ["council", "--agents=a,b", SCHEMA, "Judge it"], /may be 65536/);
  await machine.fails(
    2,
    ["send", "a", "--schema=none.json", "Judge it"],
    /none\.json: there is no such file/,
  );
  await machine.fails(2, ["a", '--schema={"type":"object"}', "Judge it"], /Put the JSON in a file/);
  await machine.fails(2, ["a", "--json-schema=x", "Judge it"], /Use --schema FILE/);
  assert.deepEqual([machine.has("ran"), machine.kinds()], [false, []]);
});

Deno.test("an agent without conversations only rewrites its reply, read-only and without the request", async () => {
  await using machine = new InProcessMachine();
  machine.fake(replying(machine, "Deployed. I say ship, as number 7.", FITTING));
  machine.write("notes.md", "SECRET PLAN");
  assert.equal(await machine.ok(["fake", SCHEMA, "--context=notes.md", "Deploy the shop"]), FITTING);
  assert.deepEqual(machine.lines("runs"), ["action", "advice"]);
  assert.match(machine.read("prompt2"), /Only rewrite it[^]*It is not valid JSON[^]*I say ship, as number 7/);
  assert.doesNotMatch(machine.read("prompt2"), /Deploy the shop|SECRET PLAN/);
  assert.deepEqual(machine.kinds(), ["ask", "reply"]);
});

Deno.test("after a second misfit the text is printed with its faults, and the first is kept", async () => {
  await using machine = new InProcessMachine();
  machine.fake(replying(machine, "FIRST TRY", '{"verdict": "maybe", "id": 1}', FITTING));
  const { code, stdout, stderr } = await machine.hail(["fake", SCHEMA, "--thread=t", "Judge it"]);
  assert.deepEqual([code, stdout], [4, '{"verdict": "maybe", "id": 1}\n']);
  assert.match(stderr, /does not fit the schema:\n- \/verdict: .*\nThis is its second try/);
  assert.equal(machine.lines("runs").length, 2);
  assert.match(await machine.ok(["thread", "t", "--steps"]), /FIRST TRY[^]*maybe/);
});

Deno.test("a reply that has failed in another way is not corrected", async () => {
  await using machine = new InProcessMachine();
  machine.fake(`${replying(machine, "Out of disk.", FITTING)}; exit 1`);
  const { code, stdout } = await machine.hail(["fake", SCHEMA, "--json", "Judge it"]);
  assert.deepEqual([code, jsonLines(stdout)[0].value, machine.lines("runs").length], [4, undefined, 1]);
});

Deno.test("the correction goes on in the conversation, and its cost counts against the cap", async () => {
  await using machine = new InProcessMachine();
  withConversations(machine, { max_cost_per_day: 1 }, "", "Ship it.", FITTING, "Because.");
  const [answer] = await machine.json(["fake", SCHEMA, "Judge it"]);
  assert.deepEqual([answer.reply, answer.cost_usd, answer.input_tokens], [FITTING, 0.5, 200]);
  assert.doesNotMatch(machine.read("prompt2"), /Judge it|Ship it/);
  assert.equal((await machine.json(["fake", "-c", "Why?"]))[0].cost_usd, 0.25);
  assert.deepEqual(machine.lines("runs"), [
    "--budget 1",
    "--budget 0.75 --resume s1",
    "--budget 0.5 --resume s1",
  ]);
});

Deno.test("no correction is asked for once the budget is spent", async () => {
  await using machine = new InProcessMachine();
  withConversations(machine, { max_cost_per_day: 0.25 }, "", "Ship it.", FITTING);
  const { code, stdout, stderr } = await machine.hail(["fake", SCHEMA, "Judge it"]);
  assert.deepEqual([code, stdout, machine.lines("runs").length], [4, "Ship it.\n", 1]);
  assert.match(stderr, /no chance to correct that: fake has spent its budget/);
});

Deno.test("where the conversation is gone, the reply is rewritten and the work is not done again", async () => {
  await using machine = new InProcessMachine();
  withConversations(machine, {}, "[ $n != 2 ] || { echo gone >&2; exit 1; }", "Ship it.", "", FITTING);
  assert.equal(await machine.ok(["fake", SCHEMA, "Judge it"]), FITTING);
  assert.deepEqual(machine.lines("runs"), ["", "--resume s1", ""]);
  assert.match(machine.read("prompt3"), /mode: advice[^]*Ship it/);
  assert.doesNotMatch(machine.read("prompt3"), /Judge it/);
});

Deno.test("the correction has only the time that is left, and its timeout loses no reply", async () => {
  await using machine = new InProcessMachine();
  // Each run would be in time by itself.
  machine.fake(`sleep 1.3; ${replying(machine, "Ship it.", FITTING)}`);
  const { code, stdout, stderr } = await machine.hail(["fake", SCHEMA, "--timeout=2", "Judge it"]);
  assert.notEqual(stdout, `${FITTING}\n`);
  assert.match(stderr, /fake timed out after 2 s/);
  // On a very busy machine, the first run is late already.
  if (machine.has("prompt1")) assert.deepEqual([code, stdout], [4, "Ship it.\n"]);
});

Deno.test("each member of a council, and its synthesis, is held to the schema", async () => {
  await using machine = new InProcessMachine();
  replying(machine);
  machine.agents({ a: `cat >>a; echo 'So: ${FITTING}'`, b: "echo Never." });
  const piped = await machine.ok(["council", "--agents=a,b", "--synth=a", SCHEMA, "Ship?"]);
  const { answers, synthesis } = JSON.parse(piped);
  assert.deepEqual([answers[0].value.verdict, synthesis.value.verdict], ["ship", "ship"]);
  assert.deepEqual([answers[1].ok, answers[1].reply, answers[1].value], [false, "Never.", undefined]);
});

Deno.test("the files that the work changed are still listed after a correction", async () => {
  await using machine = new InProcessMachine();
  machine.write("shop/cart.ts", "");
  assert.equal((await machine.spawn("git", ["init", "-q", "shop"]).done).code, 0);
  machine.fake(`[ "$HAIL_MODE" = advice ] || echo new >>cart.ts; ${replying(machine, "Done.", FITTING)}`);
  const [{ reply, changes }] = await machine.json(["fake", SCHEMA, "--cwd=shop", "Fix the cart"]);
  assert.deepEqual([reply, changes.files.map(({ path }) => path)], [FITTING, ["cart.ts"]]);
});
