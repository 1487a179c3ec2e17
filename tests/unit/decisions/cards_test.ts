import assert from "node:assert/strict";
import * as fc from "fast-check";
import { approvalOf } from "../../../src/agents/readers/codex_requests.ts";
import { visibleQuotation, visibleText } from "../../../src/base/text/quoting.ts";
import { promptSource } from "../../../src/decisions/approvals/approval_question.ts";
import { approvalParts, requestParts } from "../../../src/web/card_parts.ts";

/** The parts of a prompt's card, but for its folder, as the page gets them. */
const partsOf = (prompt) =>
  JSON.parse(JSON.stringify(requestParts({ source: promptSource(prompt, "/shop") }).slice(1)));

Deno.test("an approved request is in one box, whole, whatever its lines look like", async () => {
  const pieces = ["\n", "> ", ">", "Request:", "Folder: /", "\r", "\u2028", "\x1b[2K", "  ", "**/a", "```"];
  const messages = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((all) => `${all.join("")}.`);
  await fc.assert(
    fc.property(messages, (message) => {
      assert.deepEqual(approvalParts(`Folder: /shop\n\nRequest:\n${visibleQuotation(message)}`), [
        { kind: "code", label: "Request", wraps: true, text: visibleText(message) },
        { kind: "field", name: "Folder", text: "/shop" },
      ]);
    }),
    { seed: 20, numRuns: 300 },
  );
});

Deno.test("Codex's patch is a diff for each file, under all else that it asks for", () => {
  const changes = [
    { path: "/shop/a.ts", kind: { type: "add" }, diff: "-1\n" },
    { path: "/shop/b.ts", kind: { type: "update", move_path: "/etc/b" }, diff: "@@ -1 +1 @@\n-x\n+y\n" },
  ];
  assert.deepEqual(partsOf(approvalOf("item/fileChange/requestApproval", { grantRoot: "/" }, { changes })), [
    { kind: "field", name: "reason", text: "It also asks to write anywhere in /." },
    { kind: "diff", path: "a.ts", note: "new", lines: ["+-1"] },
    { kind: "diff", path: "b.ts", note: "moved to /etc/b", lines: ["@@ -1 +1 @@", "-x", "+y"] },
  ]);
});

Deno.test("an ACP agent's edit is a diff, and its other fields stay", () => {
  const content = [{ type: "diff", path: "/shop/a.ts", oldText: null, newText: "one\n", mode: "755" }];
  assert.deepEqual(partsOf({ tool: "Writing", details: JSON.stringify({ kind: "edit", content }) }), [
    { kind: "field", name: "kind", text: "edit" },
    { kind: "field", name: "mode", text: "755" },
    { kind: "diff", path: "a.ts", lines: ["+one"] },
  ]);
});
