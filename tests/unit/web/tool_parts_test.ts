import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { toolOfItem } from "../../../src/agents/readers/codex_items.ts";
import { lineDiff } from "../../../src/base/text/line_diff.ts";
import { permissionPromptOf } from "../../../src/live/drivers/opencode/dialogs.ts";
import { diffParts } from "../../../src/web/diff_parts.ts";
import { outputParts, toolInputParts } from "../../../src/web/tool_parts.ts";
import { oddValue, runs } from "../../support/fuzzing.ts";

const plain = (value: unknown) => JSON.parse(JSON.stringify(value));
const partsOf = (tool: string, input: unknown) => plain(toolInputParts(tool, JSON.stringify(input), "/shop"));
const [PATH, BEFORE, AFTER] = ["/shop/a.ts", "a\nb\nc", "A\nb\nC"];
const LINES = ["-a", "+A", " b", "-c", "+C"];
const codexEdit = (...changes: object[]) => toolOfItem({ type: "fileChange", changes })!;

Deno.test("an edit of Claude Code, Codex, OpenCode or pi is the same diff", () => {
  const patchText = `*** Begin Patch\n*** Update File: ${PATH}\n${LINES.join("\n")}\n*** End Patch\n`;
  const edits: [string, unknown][] = [
    ["Edit", { file_path: PATH, old_string: BEFORE, new_string: AFTER, replace_all: false }],
    codexEdit({ path: PATH, kind: { type: "update", move_path: null }, diff: `${LINES.join("\n")}\n` }),
    ["edit", { filePath: PATH, oldString: BEFORE, newString: AFTER }],
    ["apply_patch", { patchText }],
    ["edit", { path: "a.ts", edits: [{ oldText: BEFORE, newText: AFTER }] }],
  ];
  for (const edit of edits) {
    assert.deepEqual(partsOf(...edit), [{ kind: "diff", path: "a.ts", lines: LINES }]);
  }
  const metadata = { filepath: PATH, diff: "Index: a.ts\n@@ -1 +1 @@\n-a\n+A\n" };
  const { tool, details } = permissionPromptOf({ permission: "edit", metadata });
  assert.deepEqual(partsOf(tool, JSON.parse(details))[0].lines, ["@@ -1 +1 @@", "-a", "+A"]);
});

Deno.test("a write is a file, and a path outside the folder is shown whole", () => {
  for (const [tool, key] of [["Write", "file_path"], ["write", "filePath"], ["write", "path"]]) {
    assert.deepEqual(partsOf(tool, { [key]: "/shop2/a", content: "x\n" }), [{
      kind: "file",
      path: "/shop2/a",
      text: "x\n",
    }]);
  }
  assert.deepEqual(partsOf(...codexEdit({ path: PATH, kind: { type: "add" }, diff: "-x\n" })), [
    { kind: "diff", path: "a.ts", note: "new", lines: ["+-x"] },
  ]);
});

Deno.test("no field of an input goes unseen, and no hidden character", async () => {
  assert.deepEqual(
    partsOf("Edit", { file_path: "a\nb", old_string: "", new_string: "\u202ex", replace_all: true }),
    [
      { kind: "field", name: "replace_all", text: "true" },
      { kind: "diff", path: "a\\nb", lines: ["+\\u{202e}x"] },
    ],
  );
  const keys = fc.constantFrom(
    ..."path edits changes content diff oldText newText patch command x".split(" "),
  );
  const property = fc.property(
    fc.constantFrom("edit", "write", "bash"),
    fc.dictionary(keys, oddValue),
    keys,
    (tool, input, key) => {
      assert.match(JSON.stringify(partsOf(tool, { ...input, [key]: "SOUGHT" })), /SOUGHT/);
    },
  );
  await fc.assert(property, runs(300));
});

Deno.test("long output keeps its end", () => {
  const [{ text }] = plain(outputParts(`${"ok\n".repeat(500_000)}\x1b[31mFAILED\x1b[0m\n`));
  assert.ok(text.length <= 50_001 && text.startsWith("…") && text.endsWith("ok\nFAILED"));
});

Deno.test("a diff of two texts holds every line of both, however much they differ", async () => {
  const side = (lines: string[], other: string) =>
    lines.filter((line) => line[0] !== other).map((line) => line.slice(1)).join("\n");
  const text = fc.array(fc.constantFrom("a", "b", "+", "-", "\n"), { maxLength: 30 }).map((at) =>
    `${at.join("")}.`
  );
  const numbers = (word: string) => Array.from({ length: 20_000 }, (_, i) => word + i).join("\n");
  const property = fc.property(text, text, (before, after) => {
    const lines = lineDiff(before, after);
    assert.deepEqual([side(lines, "+"), side(lines, "-")], [before, after]);
  });
  await fc.assert(property, runs(200, [[numbers("a"), numbers("b")]]));
  assert.deepEqual(lineDiff("a\n", "a"), [" a", "-"]);
});

Deno.test("git's diff is one part for each file, whatever its name and whatever became of it", () => {
  const cwd = Deno.makeTempDirSync();
  try {
    const script = `git init -q; seq 50 >old; echo '-- a' >'b c'; echo x >gone; echo x >run; git add .
      tree=$(git write-tree); mv old 'né "w"'; echo '++ b' >'b c'; rm gone; chmod +x run; printf '\\0' >bin; : >empty
      git add .; git diff --cached -M --binary $tree`;
    const env = { PATH: Deno.env.get("PATH"), HOME: cwd, GIT_CONFIG_NOSYSTEM: "1" };
    const parts = diffParts(
      execFileSync("sh", ["-c", script], { cwd, env, encoding: "utf8", stdio: "pipe" }),
    );
    assert.deepEqual(parts.map(({ path, note, lines }) => [path, note, lines.slice(1)]), [
      ["b c", undefined, ["--- a", "+++ b"]],
      ["bin", "new, binary", []],
      ["empty", "new", []],
      ["gone", "deleted", ["-x"]],
      ['né "w"', "renamed from old", []],
      ["run", "old mode 100644, new mode 100755", []],
    ]);
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
});
