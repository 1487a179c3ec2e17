import assert from "node:assert/strict";
import { threadTitle } from "../../../src/store/thread_contents.ts";

const titleOf = (text: string, recipient = "user") => threadTitle({ sender: "claude", recipient, text });

Deno.test("a thread that opens with an approval is titled by what is to be approved", () => {
  const execute = "Let codex execute this?\nAgent: codex on vm\n\nRequest:\n> Drop the cache\n> Then restart";
  assert.equal(titleOf(`${execute}\nChoices: Approve`), "Drop the cache");
  const prompt = 'Let claude use WebFetch?\nOn vm, in /shop:\n> {\n>   "url": "a"\n> }\nChoices: Allow';
  assert.equal(titleOf(prompt), 'WebFetch: { "url": "a" }');
  assert.equal(titleOf(execute, "codex"), "Let codex execute this?");
  assert.equal(titleOf("Let codex execute this?\nNothing is quoted"), "Let codex execute this?");
});
