import assert from "node:assert/strict";
import { CallWork } from "../../../src/web/call_work.ts";

/** The kinds of what a page draws for `text`, with a steer at its `|`. */
function drawn(text: string) {
  const work = new CallWork(() => ({ seq: 1, ts: 0, role: "user" }));
  const steers = [{ at: text.indexOf("|"), seq: 5, id: "a" }];
  return work.news({ text: text.replace("|", ""), steps: [], steers, isCut: false }).flatMap((item) =>
    "patch" in item ? item.patch.text.split("\n").map((line) => JSON.parse(line).kind) : "steer"
  ).join(" ");
}

Deno.test("a steer stands where it came, but parts no paragraph and no block of code", () => {
  assert.equal(drawn("|Yes."), "steer paragraph");
  assert.equal(drawn("One.\n\n|Two."), "paragraph steer paragraph");
  assert.equal(drawn("Half a wo|rd,\nand more"), "paragraph steer");
  assert.equal(drawn("```\na|\n\nb\n```\n\nDone."), "code steer paragraph");
});
