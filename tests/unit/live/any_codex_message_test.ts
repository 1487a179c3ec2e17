import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CodexFollower } from "../../../src/live/drivers/codex/follower.ts";
import { transcribed } from "../../../src/live/transcript.ts";
import { assertNoFault, reshaped, runs } from "../../support/fuzzing.ts";

const change = { path: "a", kind: { type: "update", move_path: "b" }, diff: "@@ -1 +1 @@\n-a\n+b\n" };
const EDIT = { type: "fileChange", id: "e", status: "inProgress", changes: [change] };
const ITEMS = [
  { type: "userMessage", id: "u", clientId: "hail:r", content: [{ type: "text", text: "Hi" }] },
  { type: "functionCallOutput", id: "f", name: "message_from_agent", output: "[hail request r] x\n\nHi" },
  { type: "agentMessage", id: "a", text: "Hi", phase: "final_answer" },
  { type: "plan", id: "p", text: "# Plan" },
  { type: "commandExecution", id: "c", command: "ls", status: "declined", aggregatedOutput: "a" },
  {
    type: "mcpToolCall",
    id: "m",
    server: "s",
    tool: "t",
    arguments: {},
    result: { content: [{ text: "Hi" }] },
  },
  EDIT,
];
const TURN = { id: "t", status: "completed", startedAt: 1, items: ITEMS };
const PLAN_MODE = { mode: "plan", settings: { model: "m" } };
const NOTIFICATIONS = [
  ["turn/started", { turn: { id: "u" } }],
  ...ITEMS.flatMap((item) =>
    ["item/started", "item/completed"].map((method) => [method, { turnId: "u", item }])
  ),
  ["item/agentMessage/delta", { itemId: "a", delta: "H" }],
  ["error", { willRetry: true }],
  ["thread/status/changed", { status: { type: "active" } }],
  ["thread/settings/updated", { threadSettings: { collaborationMode: PLAN_MODE } }],
  ...["completed", "failed", "interrupted"].map((status) => [
    "turn/completed",
    { turn: { ...TURN, id: "u", status, error: { message: "No" } } },
  ]),
];
const properties = {
  a: { type: "string", enum: ["x"] },
  b: { oneOf: [{ title: "X", const: 1 }] },
  c: { type: "integer" },
};
const REQUESTS = [
  ["item/commandExecution/requestApproval", { command: "ls", cwd: "dir", reason: "Why" }],
  ["item/fileChange/requestApproval", { itemId: "e", grantRoot: "dir" }],
  ["item/permissions/requestApproval", { permissions: { network: { enabled: true } } }],
  ["item/tool/requestUserInput", {
    questions: [{ id: "q", question: "Which?", options: [{ label: "Red" }] }],
  }],
  ["mcpServer/elicitation/request", {
    serverName: "s",
    mode: "form",
    requestedSchema: { properties, required: ["a"] },
  }],
  ["mcpServer/elicitation/request", {
    serverName: "s",
    _meta: { codex_approval_kind: "mcp_tool_call", tool_params: {} },
  }],
];

const like = (samples) =>
  fc.oneof(...samples.map(([method, params]) => fc.tuple(fc.constant(method), reshaped(params))));

Deno.test("whatever Codex's daemon sends is translated, and what the person leaves gets no response", async () => {
  const seen = new Set<string>();
  const history = reshaped({ initialTurnsPage: { data: [TURN] }, collaborationMode: PLAN_MODE });
  await fc.assert(
    fc.asyncProperty(
      history,
      fc.array(like(NOTIFICATIONS)),
      like(REQUESTS),
      async (resumed, notifications, request) => {
        const [sent, notices] = [[], []];
        const silence = (kind: string) => () => Promise.resolve(void seen.add(kind));
        const reports = {
          message(events) {
            for (const { kind, text } of events.map(transcribed)) {
              seen.add(kind);
              if (kind === "notice") notices.push(text);
            }
          },
          draft: (text) => assert.equal(typeof text, "string"),
          askPermission: silence("a permission"),
          askQuestion: silence("a question"),
        };
        const connection = {
          request: (
            method,
          ) => (sent.push(method), Promise.resolve(method === "thread/resume" ? resumed : {})),
        };
        const thread = { id: "thread", subagents: new Set(), status: "idle" };
        const follower = new CodexFollower(thread, connection, reports, 0);
        await follower.begin();
        for (const [method, params] of notifications) await follower.take(thread, method, params);
        await follower.take(thread, "item/started", { turnId: "v", item: EDIT });
        assert.equal(await follower.answer(...request, new AbortController().signal), undefined);
        follower.close();
        assert.deepEqual(sent.filter((method) => method.startsWith("turn/")), []);
        assertNoFault(notices.join("\n"));
      },
    ),
    runs(150),
  );
  for (const kind of ["prompt", "tool_end", "denial", "ending", "a permission", "a question"]) {
    assert.ok(seen.has(kind), kind);
  }
});
