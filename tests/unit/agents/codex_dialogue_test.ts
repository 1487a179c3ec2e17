// The moments of Codex's protocol that the real program cannot be brought to on demand.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { CodexDialogue } from "../../../src/agents/readers/codex_dialogue.ts";
import { strictSchema } from "../../../src/agents/readers/codex_schema.ts";
import { EventStreamReader } from "../../../src/agents/readers/event_stream.ts";
import type { Turn } from "../../../src/agents/readers/reader.ts";
import { runs } from "../../support/fuzzing.ts";

const GREETING = { userAgent: "hail/0.177.3 (Debian)", codexHome: "/codex" };

/** The test plays the server. Each message of hail's must be taken, in order, with `expect`. */
function connect(turn: Partial<Turn> = {}) {
  const permissions = { edits: false };
  const dialogue = new CodexDialogue({ prompt: "Go", attachments: [], isLocal: true, permissions, ...turn });
  const reader = new EventStreamReader(dialogue);
  const sent = [];
  let hasEnded = false;
  dialogue.begin({ cwd: "/work", send: (line) => sent.push(JSON.parse(line)), end: () => hasEnded = true });
  const give = (message: object) => reader.push(`${JSON.stringify(message)}\n`);
  const notify = (method: string, params: object) => give({ method, params: { threadId: "t", ...params } });
  const expect = async (method: string | undefined, response?: (params) => object) => {
    await setImmediate();
    const message = sent.shift();
    assert.equal(message?.method, method);
    if (response) give({ id: message.id, ...response(message.params) });
    return message;
  };
  const greet = async (result = GREETING) => {
    await expect("initialize", () => ({ result }));
    await expect("initialized");
  };
  const startTurn = async (id: string) =>
    (await expect("turn/start", () => ({ result: { turn: { id } } }))).params;
  return {
    dialogue,
    reader,
    give,
    notify,
    expect,
    greet,
    startTurn,
    async open() {
      await greet();
      await expect("thread/start", () => ({ result: { thread: { id: "t" } } }));
      if (dialogue.turn.attachments.length > 0) await expect("model/list", () => ({ result: { data: [] } }));
      const params = await startTurn("1");
      await setImmediate();
      return params;
    },
    say: (text: string, phase?: string) =>
      notify("item/completed", { item: { type: "agentMessage", id: text, text, phase } }),
    complete: (id: string) => notify("turn/completed", { turn: { id, status: "completed" } }),
    async reading() {
      await setImmediate();
      assert.deepEqual([sent, hasEnded], [[], true]);
      return reader.finish({ code: 0, stderr: "" });
    },
  };
}

Deno.test("a steer that Codex accepts as its turn ends gets a turn of its own, and one that it refuses is false", async () => {
  const codex = connect();
  assert.equal(await codex.dialogue.steer("Too early"), false);
  await codex.open();
  const [refused, accepted] = [codex.dialogue.steer("Refused"), codex.dialogue.steer("Late")];
  codex.say("First.");
  codex.complete("1");
  await codex.expect("turn/steer", () => ({ error: { code: -32600, message: "no active turn to steer" } }));
  await codex.expect("turn/steer", () => ({ result: { turnId: "1" } }));
  assert.deepEqual([await refused, await accepted], [false, true]);
  assert.deepEqual((await codex.startTurn("2")).input, [{ type: "text", text: "Late" }]);
  codex.say("Second.");
  codex.complete("2");
  assert.deepEqual(await codex.reading(), { text: "First.\n\nSecond." });
  assert.equal(await codex.dialogue.steer("Too late"), false);
});

Deno.test("a request of Codex's that nobody answers is refused, and one of an unknown kind gets an error", async () => {
  const nobody = () => Promise.resolve(undefined);
  for (const permissions of [{ edits: true }, { edits: true, ask: nobody, askQuestion: nobody }]) {
    const codex = connect({ permissions });
    await codex.open();
    const answerTo = async (method: string, params = {}) => {
      codex.give({ method, id: 0, params });
      const { id, result, error } = await codex.expect(undefined);
      assert.equal(id, 0);
      return result ?? error.code;
    };
    assert.deepEqual(await answerTo("item/commandExecution/requestApproval"), { decision: "decline" });
    assert.deepEqual(await answerTo("item/fileChange/requestApproval"), { decision: "decline" });
    assert.deepEqual((await answerTo("item/permissions/requestApproval")).permissions, {});
    assert.deepEqual(await answerTo("mcpServer/elicitation/request", { mode: "url" }), { action: "cancel" });
    const { answers } = await answerTo("item/tool/requestUserInput", { questions: [{ id: "q" }] });
    assert.match(answers.q.answers[0], /did not answer/);
    assert.equal(await answerTo("something/new"), -32601);
    assert.deepEqual(codex.reader.trace.denied, ["shell", "apply_patch", "request_permissions"]);
  }
});

Deno.test("a prompt that Codex withdraws is taken from the person, and is no denial", async () => {
  const ask = (_, signal: AbortSignal) =>
    new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  const codex = connect({ permissions: { edits: false, ask } });
  await codex.open();
  codex.give({ method: "item/commandExecution/requestApproval", id: 0, params: {} });
  codex.notify("serverRequest/resolved", { requestId: 0 });
  codex.say("Done.");
  codex.complete("1");
  assert.deepEqual([await codex.reading(), codex.reader.trace.denied], [{ text: "Done." }, undefined]);
});

Deno.test("advice starts no turn unless Codex is known to stay read-only", async () => {
  const old = connect({ permissions: undefined });
  await old.greet({ ...GREETING, userAgent: "hail/0.130.0 (Debian)" });
  assert.match((await old.reading()).remark!, /cannot keep it read-only\. Upgrade it/);

  for (const fault of [{ activePermissionProfile: null }, { sandbox: { type: "workspaceWrite" } }]) {
    const codex = connect({ permissions: undefined });
    await codex.greet();
    await codex.expect("thread/start", ({ permissions: id, approvalPolicy }) => {
      const held = { approvalPolicy, activePermissionProfile: { id }, sandbox: { type: "readOnly" } };
      return { result: { thread: { id: "t" }, ...held, ...fault } };
    });
    assert.match((await codex.reading()).remark!, /did not take hail's read-only settings/);
  }
});

Deno.test("Codex's commentary is no answer, and its final answer outlasts a later tool call", async () => {
  const answered = connect();
  await answered.open();
  answered.say("I will look.", "commentary");
  answered.say("The review.", "final_answer");
  answered.notify("item/completed", { item: { type: "webSearch", id: "w", query: "x" } });
  answered.say("Tidying up.", "commentary");
  answered.complete("1");
  assert.deepEqual(await answered.reading(), { text: "The review." });

  const unanswered = connect();
  await unanswered.open();
  unanswered.say("I will look.", "commentary");
  unanswered.complete("1");
  assert.equal((await unanswered.reading()).failure, "cut");
});

const STRICT = {
  type: "object",
  properties: {
    tags: { type: "array", items: { anyOf: [{ type: "string", enum: ["a"] }, { type: "null" }] } },
  },
  required: ["tags"],
  additionalProperties: false,
};

Deno.test("an image goes to Codex as a data URL, whose echo may be of any size, and a strict schema with it", async () => {
  const base64 = "A".repeat(20 * 1024 * 1024);
  const schema = { $schema: "https://json-schema.org/draft/2020-12/schema", ...STRICT };
  const codex = connect({ attachments: [{ name: "a.png", mediaType: "image/png", base64 }], schema });
  const { input, outputSchema } = await codex.open();
  assert.ok(input[0].url === `data:image/png;base64,${base64}`);
  assert.deepEqual(outputSchema, STRICT);
  const echo = JSON.stringify({
    method: "item/started",
    params: { item: { type: "userMessage", content: input } },
  });
  for (let at = 0; at < echo.length; at += 65_536) codex.reader.push(echo.slice(at, at + 65_536));
  codex.reader.push("\n");
  codex.say("{}");
  codex.complete("1");
  assert.deepEqual(await codex.reading(), { text: "{}" });
});

Deno.test("a schema that the API's strict mode would refuse is not given to Codex", () => {
  const withTags = (tags: object) => ({ ...STRICT, properties: { tags } });
  for (
    const schema of [
      { type: "array", items: { type: "string" } },
      { ...STRICT, required: [] },
      { ...STRICT, additionalProperties: undefined },
      withTags({}),
      withTags({ type: "object" }),
      withTags({ type: "array" }),
      withTags({ type: "array", items: { type: "string" }, uniqueItems: true }),
      withTags({ oneOf: [{ type: "string" }] }),
      withTags({ type: "number", enum: Array.from({ length: 1001 }, (_, i) => i) }),
    ]
  ) assert.equal(strictSchema(schema), undefined, JSON.stringify(schema).slice(0, 200));
});

Deno.test("no message of Codex's makes the dialogue throw", async () => {
  const methods = fc.constantFrom(
    ...("turn/started turn/completed item/started item/completed item/agentMessage/delta rawResponseItem/completed error " +
      "thread/tokenUsage/updated hook/completed item/fileChange/requestApproval item/tool/requestUserInput")
      .split(" "),
  );
  const keys = fc.constantFrom(
    ..."item type id text status turn error changes questions run entries receiverThreadIds codexErrorInfo"
      .split(" "),
  );
  const words = fc.constantFrom(
    ..."agentMessage fileChange commandExecution userMessage failed completed 1".split(" "),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, words, fc.jsonValue({ maxDepth: 1 }), fc.dictionary(keys, tie("value"))),
  }));
  const message = fc.tuple(methods, fc.constantFrom("t", "child"), fc.dictionary(keys, value), fc.boolean());
  await fc.assert(
    fc.asyncProperty(fc.array(message), async (messages) => {
      const codex = connect();
      await codex.open();
      for (const [id, [method, threadId, params, isRequest]] of messages.entries()) {
        codex.give({ method, params: { ...params, threadId }, ...isRequest && { id } });
      }
      await setImmediate();
      assert.equal(typeof codex.reader.finish({ code: 0, stderr: "" }).text, "string");
    }),
    runs(100),
  );
});
