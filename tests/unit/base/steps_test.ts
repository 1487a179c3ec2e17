import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ClaudeEvents } from "../../../src/agents/readers/claude.ts";
import { EventStreamReader } from "../../../src/agents/readers/event_stream.ts";
import type { Event } from "../../../src/base/event.ts";
import { stepLine } from "../../../src/base/step_line.ts";
import { StepNews, stepWords } from "../../../src/base/steps.ts";
import { claudeGets, claudeStarts } from "../../support/claude_stream.ts";
import { damaged, oddText, reshapedJson, runs } from "../../support/fuzzing.ts";

const KEY = `sk-ant-${"q7Zx".repeat(12)}`;

Deno.test("any agent's tool call is one short line, with paths relative to the call's folder", () => {
  const cases: [string, unknown, string][] = [
    ["Edit", { old_string: "a", file_path: "/home/u/shop/src/cart.ts" }, "Edit src/cart.ts"],
    ["Read", { file_path: "/home/u/shopping/list" }, "Read /home/u/shopping/list"],
    ["write", { content: "x", filePath: "/home/u/shop/a b.txt" }, "Write a b.txt"],
    ["Grep", { pattern: "TODO", path: "/home/u/shop" }, "Grep TODO in ."],
    ["AskUserQuestion", { questions: [{ question: "Which one?" }] }, "AskUserQuestion Which one?"],
    ["Bash", { command: "cd /home/u/shop && npm test", description: "Tests" }, "Bash npm test"],
    [
      "Bash",
      { command: "rm -rf /home/u/shop/* /mnt/home/u/shop/a" },
      "Bash rm -rf /home/u/shop/* /mnt/home/u/shop/a",
    ],
    ["run_shell_command", { command: "make\nmake install" }, "Bash make …"],
    ["shell", { command: `/bin/bash -lc 'echo '"'"'a b'"'"` }, "Bash echo 'a b'"],
    ["shell", { command: "/bin/zsh -lc ls" }, "Bash ls"],
    ["shell", { command: ["bash", "-lc", "npm test"] }, "Bash npm test"],
    ["Bash", { command: "sh -c true && rm x" }, "Bash sh -c true && rm x"],
    ["apply_patch", { changes: [{ path: "/home/u/shop/a" }, { path: "/home/u/shop/b" }] }, "Edit a, b"],
    ["apply_patch", { patchText: "*** Begin Patch\n*** Add File: new.txt\n+x" }, "Edit new.txt"],
    ["WebFetch", { prompt: "Sum up", url: "https://example.com" }, "WebFetch https://example.com"],
    ["Agent", { prompt: "A long brief", description: "Find the bug" }, "Agent Find the bug"],
    ["mcp__hail__hail_ask", { agent: "codex", message: "Why?" }, "hail.hail_ask codex Why?"],
    ["TodoWrite", { todos: [] }, "TodoWrite"],
    ["`npm test`", { command: "npm test" }, "`npm test`"],
    ["Read /home/u/shop/a.ts", { path: "/home/u/shop/a.ts" }, "Read a.ts"],
    ["Bash", { command: "echo \x1b[2J\x1b]0;title\x07hi\u202e" }, "Bash echo hi"],
    ["Bash", { command: `${"x".repeat(130)} ${KEY}` }, `Bash ${"x".repeat(130)} [redacted]`],
  ];
  for (const folder of ["/home/u/shop", "~/shop"]) {
    for (const [tool, input, line] of cases) {
      assert.equal(stepLine(tool, JSON.stringify(input), folder), line);
    }
  }
});

Deno.test("an input that was cut, and is no longer JSON, still gives its line", () => {
  assert.equal(stepLine("Write", '{"file_path":"/p/a.ts","content":"one\\ntw…', "/p"), "Write a.ts");
  assert.equal(stepLine("shell", `{"command":"/bin/bash -lc 'npm test \\u00`), "Bash npm test");
});

Deno.test("whatever a tool is given, its line is short and holds no control", async () => {
  const sample = { command: ["sh", "-c", "x"], changes: [{ path: "a" }], pattern: "p", path: "b" };
  const inputs = fc.oneof(reshapedJson(sample), damaged(JSON.stringify(sample)));
  await fc.assert(
    fc.property(oddText, inputs, oddText, (tool, input, folder) => {
      assert.match(stepLine(tool, input, folder), /^\P{Cc}{0,160}$/u);
    }),
    runs(200),
  );
});

Deno.test("a step is news when it starts, and once more if it fails or is denied", () => {
  const start = (id: string): Event => ({
    kind: "tool_start",
    id,
    tool: "Bash",
    text: `{"command":"${id}"}`,
  });
  const end = (id: string, isOk: boolean): Event => ({ kind: "tool_end", id, tool: "Bash", isOk, text: "" });
  const denial = (text: string): Event => ({ kind: "denial", text });
  const told = (...events: Event[]) => {
    const news = new StepNews();
    return events.flatMap((event) => [news.take(event)].flatMap((step) => step ? stepWords(step) : []));
  };
  assert.deepEqual(told(start("a"), start("b"), end("b", true), end("a", false)), [
    "Bash a",
    "Bash b",
    "Bash a (failed)",
  ]);
  assert.deepEqual(told(start("a"), denial("Bash"), end("a", false), denial("Bash")), [
    "Bash a",
    "Bash a (denied)",
  ]);
  assert.deepEqual(told(start("a"), end("a", true), denial("apply_patch")), ["Bash a", "Edit (denied)"]);
  const exact: Event = { kind: "denial", text: "Bash", id: "b" };
  assert.deepEqual(told(start("a"), start("b"), exact, end("b", false)), [
    "Bash a",
    "Bash b",
    "Bash b (denied)",
  ]);
  assert.deepEqual(told(start("a"), end("a", false), { kind: "text", text: "Done." }, denial("Bash")), [
    "Bash a",
    "Bash a (failed)",
    "Bash (denied)",
  ]);
});

Deno.test("a tool that is denied twice is marked both times", () => {
  const reader = new EventStreamReader(new ClaudeEvents({}));
  const denied = `${JSON.stringify({ type: "system", subtype: "permission_denied", tool_name: "Bash" })}\n`;
  for (const id of ["a", "b"]) {
    reader.push(claudeStarts(id, "Bash", { command: id }) + denied + claudeGets(id, "No.", true));
  }
  reader.push(
    `${JSON.stringify({ type: "result", result: "", permission_denials: [{ tool_name: "Bash" }] })}\n`,
  );
  const news = new StepNews();
  assert.deepEqual(
    reader.takeEvents().flatMap((event) => [news.take(event)].flatMap((step) => step ? stepWords(step) : [])),
    ["Bash a", "Bash a (denied)", "Bash b", "Bash b (denied)"],
  );
});
