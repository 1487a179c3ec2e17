import assert from "node:assert/strict";
import { promptText } from "../../../src/decisions/prompt_text.ts";

function shown(tool: string, input: object) {
  const prompt = { tool, details: JSON.stringify(input) };
  return promptText(prompt, { agent: "peer", folder: "/shop" }, (text) => text).split("\n");
}

Deno.test("an edit's diff hides nothing that the edit does", () => {
  const diff = (old_string: string, new_string: string, more = {}) =>
    shown("Edit", { old_string, new_string, ...more }).slice(1).map((line) => line.slice(2));
  assert.deepEqual(diff("a\nb\nc", "a\nB\nc"), [" a", "-b", "+B", " c"]);
  assert.deepEqual(diff("a\na", "a\na\na"), [" a", " a", "+a"]);
  assert.deepEqual(diff("a\n", "a"), [" a", "-"]);
  assert.deepEqual(diff("a", "", { replace_all: true }), ["replace_all: true", "-a"]);
  assert.deepEqual(diff("", "\x1b[2Ka"), ["+\\u{1b}[2Ka"]);
});

Deno.test("a prompt names its tool as the step does, and only a folder that is not the call's", () => {
  const heading = "peer wants to use Bash, in /shop:";
  assert.deepEqual(shown("shell", { command: "ls", cwd: "/shop" }), [heading, "> command: ls"]);
  assert.deepEqual(shown("shell", { command: "ls", cwd: "/etc" }), [heading, "> command: ls", "> cwd: /etc"]);
});

Deno.test("a prompt that is longer than a screen ends by naming its file again", () => {
  const lines = shown("Write", { file_path: "/shop/notes.md", content: "line\n".repeat(300) });
  assert.deepEqual([lines.length, lines.at(-1)], [304, "That is all of: Write notes.md"]);
});
