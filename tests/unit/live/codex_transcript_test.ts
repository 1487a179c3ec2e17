import assert from "node:assert/strict";
import type { CodexConnection } from "../../../src/live/drivers/codex/connection.ts";
import { cursorOf, turnsAfter } from "../../../src/live/drivers/codex/history.ts";
import { inputOf, promptOfItem } from "../../../src/live/drivers/codex/prompt_items.ts";
import { TurnTranscript } from "../../../src/live/drivers/codex/transcript.ts";

const idAt = (ms: number) =>
  `${ms.toString(16).padStart(12, "0").replace(/.{8}/, "$&-")}-7312-b0dc-f2c406921264`;
const TURN = idAt(1_798_751_000_000);
const user = (id: string, text: string) => ({
  type: "userMessage",
  id,
  clientId: null,
  content: [{ type: "text", text }],
});
const says = (id: string, text: string, phase: string | null = null) => ({
  type: "agentMessage",
  id,
  text,
  phase,
});
const command = (id: string, status: string) => ({ type: "commandExecution", id, command: "make", status });

function record() {
  const stored = new Map<unknown, string[]>();
  const seen = { draft: "", lines: () => [...stored.values()].flat() };
  const transcript = new TurnTranscript(TURN, {
    draft: (text) => seen.draft = text,
    message(events, key) {
      if (!stored.has(key)) {
        stored.set(
          key,
          events.map(({ kind, text }) => kind.startsWith("tool") ? kind : `${kind} ${text}`),
        );
      }
    },
  });
  return { transcript, seen };
}

Deno.test("a Codex command that ends after the answer does not take the answer from its turn", () => {
  const { transcript, seen } = record();
  transcript.take(user("u", "Build."), true);
  transcript.take(says("a", "Starting."), true);
  transcript.take(command("c", "inProgress"), false);
  transcript.take(says("b", "It runs."), true);
  transcript.take(command("c", "completed"), true);
  assert.equal(seen.draft, "It runs.");
  transcript.end({ id: TURN, status: "completed", items: [says("b", "It runs.")] });
  assert.deepEqual(seen.lines(), [
    "prompt Build.",
    "text Starting.",
    "tool_start",
    "tool_end",
    "ending It runs.",
  ]);
});

Deno.test("a stopped Codex turn keeps what had streamed, but not what a retry had dropped", () => {
  const { transcript, seen } = record();
  transcript.take(user("u", "Tell."), true);
  transcript.stream("missed", "the end of a secret");
  assert.equal(seen.draft, "");
  transcript.take(says("a", ""), false);
  transcript.stream("a", "A false start");
  transcript.dropDraft();
  transcript.take(says("b", ""), false);
  for (const piece of ["Once ", "upon"]) transcript.stream("b", piece);
  assert.equal(seen.draft, "Once upon");
  transcript.end({ id: TURN, status: "interrupted", items: [] });
  assert.deepEqual(seen.lines(), ["prompt Tell.", "text Once upon", "ending The turn was stopped."]);
});

Deno.test("a Codex turn's answer is all its final messages and plans, and no commentary", () => {
  const { transcript, seen } = record();
  const items = [user("u", "Plan."), says("a", "Looking.", "commentary"), {
    type: "plan",
    id: "p",
    text: "# Plan",
  }, says("b", "Here.")];
  for (const item of [...items, ...items]) transcript.take(item, true);
  transcript.end({ id: TURN, status: "completed", items: [] });
  assert.deepEqual(seen.lines(), ["prompt Plan.", "text Looking.", "ending # Plan\n\nHere."]);
});

Deno.test("an agent's prompt to Codex comes back with its own id, whatever its text claims", () => {
  const text = "[hail request other] x\n\nline\n";
  const { toolOutput } = inputOf({ id: "mine", text, isPersons: false });
  assert.deepEqual(promptOfItem({ type: "functionCallOutput", ...toolOutput! }), {
    kind: "prompt",
    text,
    request: "mine",
  });
  assert.equal(promptOfItem(user("u", text))!.request, undefined);
});

Deno.test("a long Codex history is read back to the cursor, and no further than 500 items", async () => {
  const turns = Array.from(
    { length: 2000 },
    (_, i) => ({ id: idAt(1_798_751_000_000 - i), status: "completed", items: [{}, {}] }),
  );
  const page = (from: number, limit: number) => ({
    data: turns.slice(from, from + limit),
    nextCursor: `${from + limit}`,
  });
  const request = (_, { cursor, limit }) => Promise.resolve(page(Number(cursor), limit));
  const after = (cursor: number) =>
    turnsAfter({ request } as unknown as CodexConnection, "thread", page(0, 1), cursor);
  assert.deepEqual(await after(cursorOf(turns[0])), { turns: [], isCut: false });
  assert.deepEqual(await after(cursorOf(turns[25])), { turns: turns.slice(0, 25).reverse(), isCut: false });
  assert.deepEqual(await after(0), { turns: turns.slice(0, 250).reverse(), isCut: true });
});
