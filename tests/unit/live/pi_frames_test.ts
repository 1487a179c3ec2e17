import assert from "node:assert/strict";
import { trimEvent } from "../../../integrations/pi/trim.ts";
import { parseObject } from "../../../src/base/text/json.ts";

Deno.test("images, signatures and unknown fields stay in pi, and no frame nears the limit", () => {
  const content = [
    { type: "image", data: "AAAA" },
    { type: "thinking", thinking: "Hm.", thinkingSignature: "sig" },
    { type: "text", text: "Hi", textSignature: "sig" },
  ];
  assert.deepEqual(
    trimEvent({ type: "message_end", message: { role: "assistant", content, later: 1 } })?.message,
    {
      role: "assistant",
      content: [{ type: "thinking", thinking: "Hm." }, { type: "text", text: "Hi" }],
    },
  );
  assert.equal(trimEvent({ type: "message_end", message: { role: "custom", display: false } }), undefined);
  const text = "\0".repeat(300_000);
  for (const part of [{ type: "text", text }, { type: "toolCall", arguments: { text, more: [text] } }]) {
    const event = { type: "message_end", message: { role: "assistant", content: Array(20).fill(part) } };
    assert.ok(JSON.stringify(trimEvent(event)).length < 8_000_000);
  }
  const args = { deep: JSON.parse("[".repeat(300) + "]".repeat(300)) };
  assert.ok(parseObject(JSON.stringify({ event: trimEvent({ type: "tool_execution_start", args }) })));
});
