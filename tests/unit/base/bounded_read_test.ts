import assert from "node:assert/strict";
import * as fc from "fast-check";
import { type ByteSource, readLines } from "../../../src/base/bounded_read.ts";

function inPieces(text: string, size: number): ByteSource {
  let rest = new TextEncoder().encode(text);
  return {
    read(buffer) {
      const piece = rest.subarray(0, Math.min(size, buffer.length));
      rest = rest.subarray(piece.length);
      buffer.set(piece);
      return Promise.resolve(piece.length || null);
    },
  };
}

Deno.test("lines arrive whole however they are cut, and each long one is reported once", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\r"), maxLength: 8 });
  const property = fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 40 }), async (lines, size) => {
    const got: (string | undefined)[] = [];
    const rest = await readLines(inPieces([...lines, "rest"].join("\n"), size), 10, (line) => got.push(line));
    assert.deepEqual(got, lines.map((line) => new TextEncoder().encode(line).length > 10 ? undefined : line));
    assert.equal(rest, "rest");
  });
  await fc.assert(property, { seed: 1 });
});

Deno.test("a line that never ends is reported once it is too long", async () => {
  const got: unknown[] = [];
  const rest = await readLines(inPieces("x".repeat(17 << 20), Infinity), 16 << 20, (line) => got.push(line));
  assert.deepEqual([got, rest], [[undefined], ""]);
});
